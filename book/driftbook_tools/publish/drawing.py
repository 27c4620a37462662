"""Draw a plot's layers with Matplotlib. No other module needs it to be installed."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpecBase
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, NullFormatter, ScalarFormatter

from driftbook_tools import words
from driftbook_tools.publish import labels, style
from driftbook_tools.publish.panels import Group, Layer

_NARROWEST_PANEL, _NARROWEST_REPEAT, _NARROWEST_FACET = 1.75, 1.3, 1.05  # inches
_LEGEND_ROOM, _TALLEST_REPEAT = 0.35, 2.0
_LETTERS_AN_INCH = 16
_LATE = {"axis": 1, "share": 2}  # these depend on the range of all the data
_BACKING = {"boxstyle": "round, pad=0.15", "color": "white", "alpha": 0.8, "linewidth": 0}


class _StyledFigure(Figure):
    """Matplotlib reads some settings only as it saves, so they must hold then too."""

    settings: Mapping[str, Any]

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with style.applied(self.settings):
            super().savefig(*arguments, **options)


class _Ticks(ScalarFormatter):
    """Writes an axis' common factor as × 10¹⁷, where Matplotlib has 1e17."""

    def get_offset(self) -> str:
        factor = super().get_offset().replace("−", "-")
        return factor and f"× {words.power('10', round(math.log10(float(factor))))}"


def _logarithmic_ticks(axis: Axis) -> None:
    decades = abs(np.diff(np.log10(axis.get_view_interval()))[0])
    if decades < 0.7:  # nearly linear, and its ticks may differ only in a late digit
        axis.set(major_locator=MaxNLocator(5), major_formatter=_Ticks())
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2 else (1,)))
        axis.set_major_formatter(lambda at, _: words.num(at, powers_from=1e4).removeprefix("1 × "))
    axis.set_minor_formatter(NullFormatter())
    axis.set_minor_locator(LogLocator(subs=(2, 5) if decades < 5 else (1,)))


def _settable(text: str) -> str:
    """Return a label as it is, unless its dollar signs hold no maths that can be set."""
    try:
        for line in text.splitlines() if "$" in text else ():
            MathTextParser("path").parse(line)
    except ValueError:
        return labels.literal(text.replace(r"\$", "$"))
    return text


def _small() -> dict[str, Any]:
    return {"ha": "center", "size": rcParams["legend.fontsize"]}


def _in_even_lines(text: str, lines: int) -> str:
    """Break text into no more than `lines`, as short as can be. No usual word is broken."""
    tries = (labels.filled(text, width, break_on_hyphens=False) for width in itertools.count(18))
    return next(each for each in tries if each.count("\n") < lines)


class Drawing:
    """A Matplotlib figure, with a method for each type of layer. Use it with its style applied."""

    def __init__(self, panels: Sequence[str], facets: bool, settings: Mapping[str, Any]) -> None:
        self.figure = _StyledFigure()
        self.figure.settings = settings
        FigureCanvasAgg(self.figure)  # one renderer then measures all the text, and remembers it
        self._grid = self.figure.subplots(1, len(panels), squeeze=False)[0]
        self.axes: dict[str, Axes] = dict(zip(panels, self._grid, strict=True))
        self._facets, self._across = facets, ""  # facets have one label across, above the legend
        self._texts: dict[Text, Axes] = {}  # titles and labels, which may be wrapped
        self.unwrapped: dict[str, str] = {}
        self._rows: dict[Axes, list[str]] = {}
        for axes in self._grid:
            axes.xaxis.set_major_formatter(_Ticks())
            axes.yaxis.set_major_formatter(_Ticks())
            axes.yaxis.get_offset_text().set(x=-0.04, ha="right")  # clear of the title
            # Otherwise Matplotlib works out each axis' ticks again.
            axes.spines[:].set_in_layout(False)

    def draw(self, layers: Iterable[Layer]) -> None:
        """Add layers to their panels."""
        for layer in sorted(layers, key=lambda layer: _LATE.get(layer["type"], 0)):
            getattr(self, f"_{layer['type']}")(self.axes[layer["panel"]], layer)

    def _line(self, axes: Axes, layer: Layer) -> None:
        axes.plot(layer["x"], layer["y"], **layer["look"])

    def _rule(self, axes: Axes, layer: Layer) -> None:
        line, at = (axes.axvline, layer["x"]) if "x" in layer else (axes.axhline, layer["y"])
        line(at, **layer["look"])

    def _span(self, axes: Axes, layer: Layer) -> None:
        shade, ends = (axes.axvspan, layer["x"]) if "x" in layer else (axes.axhspan, layer["y"])
        shade(*ends, color=layer["look"]["c"], alpha=layer["look"]["alpha"], linewidth=0)

    def _note(self, axes: Axes, layer: Layer) -> None:
        point = layer["x"], layer["y"]
        axes.annotate(
            _settable(layer["text"]), point, (0, 6), textcoords="offset points", **_small()
        )
        axes.margins(y=0.1)

    def _regions(self, axes: Axes, layer: Layer) -> None:
        ink = 1 - np.array([to_rgb(winner["look"]["c"]) for winner in layer["winners"]])
        cells = 1 - layer["depth"][..., None] * ink[layer["index"]]
        axes.pcolormesh(layer["edges"]["x"], layer["edges"]["y"], cells, rasterized=True)

    def _contours(self, axes: Axes, layer: Layer) -> None:
        grid, look = (layer["x"], layer["y"], layer["lead"]), layer["look"]
        lines = axes.contour(*grid, layer["levels"], colors=look["c"], linewidths=look["lw"])
        # Each label is at another part of its line, so that close lines keep them apart.
        for text, pieces, at in zip(
            layer["labels"], lines.allsegs, (0.5, 0.25, 0.75), strict=False
        ):
            if len(line := max(pieces, key=len)):
                x, y = line[int(at * len(line))]
                axes.text(x, y, text, va="center", bbox=_BACKING, **_small())

    def _labels(self, axes: Axes, layer: Layer) -> None:
        # A fixed y spares Matplotlib a search at each draw.
        title = axes.set_title(_settable(layer["title"]), loc="left", y=1)
        self._across, own = (layer["x"], "") if self._facets else ("", layer["x"])
        x = axes.set_xlabel(_settable(own))
        y = axes.set_ylabel(_settable(layer["y"]))
        self._texts |= dict.fromkeys((title, x, y), axes)
        self.unwrapped |= {x.get_text(): own, y.get_text(): layer["y"]}

    def _axis(self, axes: Axes, layer: Layer) -> None:
        name, given = layer["axis"], layer["settings"]
        axis, set_scale = getattr(axes, f"{name}axis"), getattr(axes, f"set_{name}scale")
        if given.get("scale") == "symlog":
            set_scale("symlog", linthresh=given["linear"], linscale=given["decades"])
            axes.autoscale_view()  # or the margins stay those of a linear axis
            axis.set_major_locator(FixedLocator(given["ticks"]))
            axis.set_major_formatter(lambda at, _: words.num(at))
        elif "scale" in given:
            set_scale("log")
        if "limits" in given:
            getattr(axes, f"set_{name}lim")(*given["limits"])
        if names := given.get("categories"):
            slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
            look = slant if given["rotate"] else {}
            axis.set_ticks(range(len(names)), list(map(_settable, names)), **look)
            if name == "y":
                self._rows[axes] = names
                axis.grid(color=style.GREY, alpha=0.2, linewidth=0.5)
        elif axis.get_scale() == "log":
            _logarithmic_ticks(axis)
        elif "whole" in given:
            axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))

    def _share(self, _: Axes, layer: Layer) -> None:
        sharing = [self.axes[panel] for panel in layer["panels"]]
        for name in layer["axes"]:
            limits = [getattr(axes, f"get_{name}lim")() for axes in sharing]
            ends = sorted((np.min(limits), np.max(limits)), reverse=bool(np.diff(limits[0]) < 0))
            for axes in sharing:
                self._axis(axes, {"axis": name, "settings": {"limits": ends}})

    def _legend(self, width: float, entries: list[Layer]) -> Legend:
        """Add the legend, in as many columns as fit."""
        key: Any = [tuple(Line2D([], [], **look) for look in each["looks"]) for each in entries]
        letters = int(_LETTERS_AN_INCH * (width - 0.5))
        texts = [labels.filled(_settable(each["text"]), letters) for each in entries]
        # Four entries would leave three columns ragged.
        for columns in (2, 1) if len(key) == 4 else (3, 2, 1):
            self.figure.legends.clear()
            legend = self.figure.legend(key, texts, loc="lower center", ncols=columns)
            legend.set_title(_settable(self._across))
            if legend.get_window_extent().width < 0.97 * self.figure.bbox.width:
                break
        return legend

    def _wrap(self, text: Text, axes: Axes) -> bool:
        """Break a title or a label that outruns its axes; return whether it has changed."""
        before, upright = text.get_text(), int(text is axes.yaxis.label)
        given, room = self.unwrapped.get(before, before), axes.bbox.size[upright]
        whole = _settable(given)
        for lines in range(1, 5):
            text.set_text(whole if lines == 1 else _in_even_lines(whole, lines))
            if text.get_window_extent().size[upright] <= room:
                break
        self.unwrapped[text.get_text()] = given
        return text.get_text() != before

    def _columns(self, group: Group, width: float) -> int:
        """Return how many of a group's panels stand in a row: as many in each row as can be."""
        narrowest = _NARROWEST_REPEAT if group.is_compact else _NARROWEST_PANEL
        most = max(1, width // (_NARROWEST_FACET if self._facets else narrowest))
        return math.ceil(len(group.panels) / math.ceil(len(group.panels) / most))

    def _place(self, group: Group, grid: GridSpecBase) -> None:
        """Put a group's panels in a grid. One that has its neighbour's y axis does not name it."""
        members = [self.axes[panel] for panel in group.panels]
        for place, axes in enumerate(members):
            axes.set_subplotspec(grid[place])
            left = members[place - 1] if place % grid.ncols else None
            if axes in self._rows:
                is_named = left is None or self._rows.get(left) != self._rows[axes]
            elif group.is_compact:
                is_named = left is None or left.get_ylim() != axes.get_ylim()
                axes.yaxis.label.set_visible(is_named)
            else:
                continue
            axes.tick_params(labelleft=is_named)

    def lay_out(
        self, width: float, height: float, groups: list[Group], legend: list[Layer]
    ) -> None:
        """Wrap each group of panels into rows that fit `width`, above the `legend`."""
        columns = [self._columns(group, width) for group in groups]
        rows = [math.ceil(len(g.panels) / n) for g, n in zip(groups, columns, strict=True)]
        usual = min(1, max(0.8, width / style.WIDTH)) * (height - _LEGEND_ROOM)
        heights = [
            count * (min(usual, _TALLEST_REPEAT) if group.is_compact else usual)
            for group, count in zip(groups, rows, strict=True)
        ]
        if len(groups) == 1:
            self._place(groups[0], self.figure.add_gridspec(rows[0], columns[0]))
        else:
            bands = self.figure.add_gridspec(len(groups), height_ratios=heights)
            for n, group in enumerate(groups):
                self._place(group, bands[n].subgridspec(rows[n], columns[n]))
        self.figure.set_figwidth(width)
        below = self._legend(width, legend).get_window_extent().height / self.figure.dpi + 0.08
        height = round(sum(heights) + below, 2)
        self.figure.set_figheight(height)
        engine = ConstrainedLayoutEngine(rect=(0, below / height, 1, 1 - below / height))
        for _ in range(4):  # most need one pass; a wrapped label takes room from the others
            engine.execute(self.figure)
            if not sum(
                self._wrap(text, axes) for text, axes in self._texts.items() if text.get_visible()
            ):
                break
