"""One pair of axes, which records every number that it is given and describes how to draw it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from driftbook.model.validation import Array, ParameterError
from driftbook.simulation.runs import standard_error
from driftbook_tools import words
from driftbook_tools.publish import labels, prose, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# One thing to draw. `Drawing` has a method for each "type", and live-chart-marks.js a mark.
Layer = dict[str, Any]
Range = tuple[float | None, float | None]

MARGIN = "lead over the runner-up"
_TURNED = {"x": "y", "y": "x"}


class Group(NamedTuple):
    """Panels that share their rows of a figure. One panel at several values may be compact."""

    panels: list[str]
    is_compact: bool = False


class _Plot(Protocol):
    """What a panel needs of the plot that holds it."""

    panels: list["Panel"]
    rows: list[list[Any]]
    layers: list[Layer]
    in_black: dict[bool, str]
    facets: bool
    dots: bool
    has_simulation: bool
    wants_simulation: bool

    @property
    def drawing(self) -> Any: ...
    @property
    def is_drawn(self) -> bool: ...
    def colour(self, agent: Any) -> str: ...
    def add(self, layer: Layer) -> None: ...


def _flat(values: ArrayLike) -> Array:
    array = np.array(values, dtype=float).ravel()
    return np.where(np.isfinite(array), array, np.nan)


def _edges(centres: Array, log: bool) -> Array:
    """Return the borders of the cells around `centres`."""
    points = np.log(centres) if log else centres
    halves = np.diff(points) / 2 if len(points) > 1 else np.array([0.5])
    edges = np.concatenate(
        [points[:1] - halves[0], points + np.append(halves, halves[-1])[: len(points)]]
    )
    return np.exp(edges) if log else edges


def _round_levels(values: Array) -> list[float]:
    """Return up to three round numbers that cut `values` into parts of like size."""
    if not values.size:
        return []
    for digits in (1, 2):
        rounded = {float(f"{cut:.{digits}g}") for cut in np.quantile(values, [0.2, 0.5, 0.85])}
        levels = sorted(cut for cut in rounded if max(1e-4, values.min()) < cut < values.max())
        if len(levels) > 1:
            break
    return levels


def _curve(kind: str, docstring: str) -> Callable[..., None]:
    """Return the method of `Panel` that draws one kind of line."""

    def draw(
        self: "Panel",
        x: ArrayLike,
        y: ArrayLike,
        label: Any,
        colour: str | None = None,
        *,
        legend: str | None = None,
        **look: Any,
    ) -> None:
        xs, ys = np.broadcast_arrays(_flat(x), _flat(y))
        name, colour = self._name_and_colour(label, colour, kind, xs)
        if len(np.unique(np.c_[xs, ys][~np.isnan(xs + ys)], axis=0)) == 1:  # too short for a line
            look = {"marker": "|" if self._turned else "_", "ms": 14} | look
        ending = "" if kind == "formula" else f", {kind}"
        entry = self._record(name, kind, legend, xs, ys, ending=ending)
        self._drawn["x"] += xs.tolist()
        self._drawn["y"] += ys.tolist()
        self._line(xs, ys, entry, style.look(kind, colour, **look))

    draw.__name__, draw.__qualname__, draw.__doc__ = kind, f"Panel.{kind}", docstring
    return draw


class Panel:
    """One pair of axes of a `Plot`. The line says what kind of value it is; the colour, of what.

    A `label` names a series in the record and the CSV. It may be an agent, which then brings its
    own colour. Of other labels the first is black, and each further one gets a colour.
    A label that is used again for the same x gets a number and a colour, as in "JTL (2)".
    `legend` is what the legend says instead, and ``""`` leaves the series out of it. In any of a
    plot's words, ``$\\eta$`` is set as maths, and ``\\$`` is a dollar sign.
    `look` takes the keywords of a Matplotlib line, such as ``lw=3``. Anything else can be drawn on
    ``panel.axes``, but is neither recorded nor shown in a live figure.
    """

    def __init__(self, plot: _Plot, name: str) -> None:
        self.name, self._plot, self._turned = name, plot, False
        self._recorded_as = "a" if plot.facets else name
        self._words = {"title": "", "x": "", "y": ""}
        self._categories: dict[str, list[str]] = {}
        self._series: dict[tuple[str, str], dict[str, Any]] = {}
        self._covered: dict[tuple[str, str], list[Array]] = {}  # the x of each call, by series
        self._drawn: dict[str, list[float]] = {"x": [], "y": []}
        self._last: Layer | None = None

    @property
    def axes(self) -> "Axes":
        """Matplotlib's axes."""
        return self._plot.drawing.axes[self.name]

    def about(self) -> dict[str, Any]:
        """Return what the panel's numbers are: its title, its axes and each series in words."""
        names = dict(self._words)
        for axis in "xy":
            if self._plot.is_drawn:  # a reader may have labelled the axes
                shown = getattr(self.axes, f"get_{self.as_drawn(axis)}label")()
                names[axis] = self._plot.drawing.unwrapped.get(shown, shown) or names[axis]
            names[axis] = names[axis].replace("\n", " ")
        return {**names, "categories": self._categories, "series": list(self._series.values())}

    def turn(self) -> None:
        """Draw x down the side and y across, so that categories become rows. Call it first.

        Only the picture is turned: x and y keep their meaning in every method and in the record.
        """
        if any(layer.get("panel") == self.name for layer in self._plot.layers):
            raise ParameterError("turn a panel before anything is drawn on it")
        self._turned = True

    def as_drawn(self, axis: str) -> str:
        """Return which axis of the picture shows the recorded "x" or "y"."""
        return _TURNED.get(axis, axis) if self._turned else axis

    def _add(self, type: str, **parts: Any) -> Layer:
        layer = {"type": type, "panel": self.name} | {self.as_drawn(k): v for k, v in parts.items()}
        self._plot.add(layer)
        return layer

    def _name_and_colour(
        self, label: Any, colour: str | None, kind: str, xs: Array
    ) -> tuple[str, str]:
        # A series may come in pieces. One that covers the same x again is another series.
        name = label if isinstance(label, str) else prose.agent_name(label)
        earlier = self._covered.setdefault((name, kind), [])
        repeats = sum(len(np.intersect1d(xs, each)) > min(1, len(each) - 1) for each in earlier)
        earlier.append(xs)
        if repeats:
            name = f"{name} ({repeats + 1})"
            return name, colour or self._plot.colour(name)
        if not isinstance(label, str):
            return name, colour or self._plot.colour(label)
        if not colour and self._plot.in_black.setdefault(kind == "printed", label) == label:
            return label, style.INK
        return label, colour or self._plot.colour(label)

    def _record(
        self, name: str, kind: str, legend: str | None, *columns: ArrayLike, ending: str = ""
    ) -> dict[str, Any]:
        """Add x, y and optionally stderr and value to the table, and return the series' words."""
        arrays = np.broadcast_arrays(*map(_flat, (*columns, np.nan, np.nan)[:4]))
        for numbers in zip(*(array.tolist() for array in arrays), strict=True):
            cells = [None if math.isnan(number) else number for number in numbers]
            self._plot.rows.append([self._recorded_as, name, kind, *cells])
        text = legend or name + ending
        about = {"series": name, "kind": kind, "legend": text, "value": ""}
        self._series.setdefault((name, kind), {}).update(about)
        return {"series": name, "kind": kind, "text": text, "in_legend": legend != ""}

    def _line(
        self,
        xs: Array,
        ys: Array,
        entry: dict[str, Any],
        look: style.Look,
        stderr: Array | None = None,
        offset: float = 0.0,
    ) -> None:
        if stderr is not None:  # one line, with a gap after each band
            ends = ys[:, None] + style.BAND * stderr[:, None] * [-1, 1, np.nan]
            band = {"look": style.look("band", look["c"]), "kind": entry["kind"]}
            self._add("line", x=np.repeat(xs + offset, 3), y=ends.ravel(), **band)
        self._last = self._add("line", x=xs + offset, y=ys, look=look, **entry)
        self._last |= {"stderr": stderr, "offset": {self.as_drawn("x"): offset}}

    exact = _curve("exact", "Draw exact values: a solid line.")
    printed = _curve("printed", "Draw what the paper prints: a dashed line.")
    formula = _curve(
        "formula", "Draw an approximation or a bound that is not the paper's: a dotted line."
    )

    def simulated(
        self,
        x: ArrayLike,
        samples: Any,
        label: Any,
        colour: str | None = None,
        *,
        legend: str | None = None,
        offset: float = 0.0,
    ) -> None:
        """Draw the means of `samples`, a list of runs for each x: open dots with a band.

        The dots share one entry in the legend, unless `legend` gives them their own. They are
        drawn `offset` to the right of x, to keep series apart, and recorded at x.
        """
        kind, xs, runs = "simulated", _flat(x), [_flat(each) for each in samples]
        name, colour = self._name_and_colour(label, colour, kind, xs)
        self._plot.wants_simulation, self._last = True, None
        if not (runs and self._plot.dots):
            return
        mean = _flat([each.mean() for each in runs])
        stderr = _flat([standard_error(each) for each in runs])
        entry = self._record(name, kind, legend or "", xs, mean, stderr, ending=f", {kind}")
        self._line(xs, mean, entry, style.look(kind, colour), stderr, offset)
        # Only x, since a mean below 0 must not change a logarithmic y axis.
        self._drawn["x"] += xs.tolist()
        self._plot.has_simulation = True

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        label: Any,
        colour: str | None = None,
        *,
        kind: str = "exact",
        marker: str = "o",
        stderr: ArrayLike | None = None,
        legend: str | None = None,
        offset: float = 0.0,
        **look: Any,
    ) -> None:
        """Draw lone marks: filled, or open if `kind` is "simulated".

        `stderr` adds a band in y. `offset` moves the marks to the right, but not in the record.
        """
        xs, ys = np.broadcast_arrays(_flat(x), _flat(y))
        name, colour = self._name_and_colour(label, colour, kind, xs)
        errors = None if stderr is None else np.broadcast_to(_flat(stderr), ys.shape)
        entry = self._record(name, kind, legend, xs, ys, np.nan if errors is None else errors)
        self._drawn["x"] += xs.tolist()
        self._drawn["y"] += ys.tolist()
        usual = {"marker": marker, "mfc": "white" if kind == "simulated" else None}
        self._line(xs, ys, entry, style.look("point", colour, **usual | look), errors, offset)

    def path(
        self,
        points: ArrayLike,
        label: str,
        kind: str = "one run",
        *,
        legend: str | None = None,
        **look: Any,
    ) -> None:
        """Draw points (n, 2) in a look of their own, such as one run's iterates."""
        xs, ys = map(_flat, np.asarray(points, dtype=float).T)
        look = style.look("path", self._plot.colour(label), **look)
        self._line(xs, ys, self._record(label, kind, legend, xs, ys), look)

    def name_points(self, what: str, values: Iterable[Any], show: Iterable[int] = ()) -> None:
        """Give each point just drawn the number or word that tells it from the others.

        They join the record and the CSV under the heading `what`, such as "buffer size". Those at
        the places in `show`, such as ``(0, -1)``, are also written above their points.
        """
        if (line := self._last) is None:  # the dots were left out
            return
        given = [each.item() if isinstance(each, np.generic) else each for each in values]
        given = [v if isinstance(v, int | float) and math.isfinite(v) else str(v) for v in given]
        xs, ys, series = line[self.as_drawn("x")], line[self.as_drawn("y")], line["series"]
        if len(given) != len(xs):
            raise ParameterError(f"{series!r} has {len(xs)} new points, but {len(given)} names")
        about = self._series[series, line["kind"]]
        total = sum(row[:3] == [self._recorded_as, series, line["kind"]] for row in self._plot.rows)
        earlier = (about.get("points", []) + total * [None])[: total - len(given)]
        about |= {"point_label": what, "points": earlier + given}
        line |= {"point_label": what, "points": given}
        for n in show:
            text = given[n] if isinstance(given[n], str) else words.num(given[n])
            self._add("note", x=xs[n], y=ys[n], text=text)

    def regions(
        self,
        x: ArrayLike,
        y: ArrayLike,
        index: Any,
        names: Mapping[str, str],
        *,
        log: str,
        margin: ArrayLike | None = None,
        legend: Mapping[str, str] | None = None,
        contours: bool = True,
    ) -> None:
        """Colour a grid (len(y), len(x)) by `index` into `names`, which maps labels to colours.

        `margin` is the winner's lead in each cell, as a share. It deepens the colour, and gets
        `contours`, which need a fine grid. `log` names the logarithmic axes.
        """
        if self._turned:
            raise ParameterError("a map cannot be turned; give it its x and y the other way round")
        xs, ys, cells, winners = _flat(x), _flat(y), np.array(index), []
        for number, (name, colour) in enumerate(names.items()):
            rows, columns = np.nonzero(cells == number)
            entry: dict[str, Any] = {"in_legend": False}
            if rows.size:
                called = (legend or {}).get(name)
                entry = self._record(name, "exact", called, xs[columns], ys[rows], np.nan, number)
                self._series[name, "exact"]["value"] = "the winner's number"
            winners.append({"look": style.look("shade", colour, alpha=style.TINT), **entry})
        edges = {"x": _edges(xs, "x" in log), "y": _edges(ys, "y" in log)}
        lead = None if margin is None else np.array(margin, dtype=float)
        shares = np.zeros(cells.shape) if lead is None else np.nan_to_num(lead).clip(0, 1)
        depth = style.TINT + (1 - style.TINT) * np.sqrt(shares)
        if np.ptp(cells) == 0 and np.ptp(shares) > 0:  # one winner, so only its lead is to be seen
            depth = np.interp(shares, [shares.min(), shares.max()], [0.15, 1])
        grid = {"x": xs, "y": ys, "lead": lead}
        self._add("regions", **grid, edges=edges, index=cells, winners=winners, depth=depth)
        for axis, each in edges.items():
            scale = {"scale": "log"} if axis in log else {}
            self._set(axis, limits=each[[0, -1]], **scale)
        if lead is not None:
            entry = self._record(MARGIN, "exact", None, *np.meshgrid(xs, ys), np.nan, lead)
            self._series[MARGIN, "exact"]["value"] = "the lead, as a share of the runner-up's loss"
            levels = _round_levels(lead[np.isfinite(lead)])
            if contours and levels and min(lead.shape) > 1:
                labels = [words.percent(level) for level in levels]
                look = style.look("hairline", style.INK, zorder=2)
                self._add("contours", **grid, levels=levels, labels=labels, look=look, **entry)

    def span(
        self, first: float, last: float, label: str, colour: str, *, legend: str | None = None
    ) -> None:
        """Shade a range of x."""
        entry = self._record(label, "exact", legend, [first, last], np.nan)
        self._add("span", x=[first, last], look=style.look("shade", colour), **entry)

    def mark(
        self,
        x: float,
        label: str,
        kind: str = "exact",
        colour: str = style.GREY,
        *,
        legend: str | None = None,
    ) -> None:
        """Draw a vertical line, if x is positive and finite."""
        if 0 < x < math.inf:
            look = style.look(kind, colour, lw=1.0, zorder=1)
            self._add("rule", x=x, look=look, **self._record(label, kind, legend, x, np.nan))

    def zero(self, axis: str = "y") -> None:
        """Draw the line y = 0, or x = 0."""
        self._add("rule", look=style.look("hairline", style.GREY), **{axis: 0})

    def _set(self, axis: str, **settings: Any) -> None:
        self._add("axis", axis=self.as_drawn(axis), settings=settings)

    def limits(self, *, x: Range | None = None, y: Range | None = None) -> None:
        """Fix the range of an axis, as in ``y=(0, None)``. An end that is None follows the data."""
        for axis, ends in (("x", x), ("y", y)):
            if ends is not None:
                self._set(axis, limits=ends)

    def symlog(self, linear: float, ticks: Sequence[float]) -> None:
        """Make y linear within ±`linear` of 0 and logarithmic beyond, with these `ticks`."""
        self._set("y", scale="symlog", linear=linear, decades=1.5, ticks=list(ticks))

    def categories(self, names: Sequence[str], axis: str = "x", *, rotate: bool = False) -> None:
        """Name the positions 0, 1, 2, … of an axis; down the side, from the top.

        `rotate` slants the names, for when they would not fit side by side.
        """
        self._categories[axis] = list(names)
        short = [labels.filled(str(name), 24, max_lines=2, placeholder=" …") for name in names]
        ends = (-0.5, len(names) - 0.5)[:: 1 if self.as_drawn(axis) == "x" else -1]
        self._set(axis, categories=short, rotate=rotate and not self._turned, limits=ends)

    def label(self, x: str, y: str, title: str = "", log: str = "") -> None:
        """Label the axes. Those in `log` are logarithmic, if their values are all positive."""
        self._words = {"title": title, "x": x, "y": y}
        # Panels wrap and stack, so captions name them by letter.
        if len(self._plot.panels) > 1 and not self._plot.facets:
            title = f"({self.name}) {title}".strip()
        self._add("labels", x=x, y=y, title=title)
        for axis, drawn in self._drawn.items():
            values = [value for value in drawn if not math.isnan(value)]
            if axis in self._categories or not values:
                continue
            if axis in log and min(values) > 0:
                self._set(axis, scale="log")
            elif axis == "x" and all(value.is_integer() for value in values):
                self._set(axis, whole=True)
