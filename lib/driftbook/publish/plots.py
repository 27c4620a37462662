"""Figures that remember the numbers they plot, and draw them in the book's style."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from driftbook.publish import style
from driftbook.publish.prose import num
from driftbook.validation import Array

COLUMNS = ("panel", "series", "kind", "x", "y", "stderr", "value")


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


class Panel:
    """One pair of axes."""

    def __init__(self, plot: "Plot", axes: Axes, name: str) -> None:
        self.axes, self._plot, self._name = axes, plot, name
        self._is_map = False
        self._xs: list[Array] = []
        self._ys: list[Array] = []

    def _record(self, series: str, kind: str, *columns: ArrayLike) -> None:
        """Add x, y and optionally stderr and value to the table."""
        arrays = np.broadcast_arrays(*map(_flat, (*columns, np.nan, np.nan)[:4]))
        for numbers in zip(*(array.tolist() for array in arrays), strict=True):
            cells = [None if math.isnan(number) else number for number in numbers]
            self._plot.rows.append([self._name, series, kind, *cells])

    def _line(self, kind: str, x: ArrayLike, y: ArrayLike, label: str, colour: str) -> None:
        xs, ys = np.broadcast_arrays(_flat(x), _flat(y))
        self._record(label, kind, xs, ys)
        self._xs.append(xs)
        self._ys.append(ys)
        look = style.LOOKS[kind]
        if len(np.unique(np.c_[xs, ys][~np.isnan(xs + ys)], axis=0)) == 1:  # too short for a line
            look = look | {"marker": "_", "markersize": 14}
        (line,) = self.axes.plot(xs, ys, color=colour, **look)
        self._plot.key[label if kind == "formula" else f"{label}, {kind}"] = line

    def exact(self, x: ArrayLike, y: ArrayLike, label: str, colour: str = style.INK) -> None:
        """Draw exact values: a solid line."""
        self._line("exact", x, y, label, colour)

    def printed(self, x: ArrayLike, y: ArrayLike, label: str, colour: str = style.INK) -> None:
        """Draw what the paper prints: a dashed line."""
        self._line("printed", x, y, label, colour)

    def formula(self, x: ArrayLike, y: ArrayLike, label: str, colour: str = style.INK) -> None:
        """Draw an approximation or a bound that is not the paper's: a dotted line."""
        self._line("formula", x, y, label, colour)

    def simulated(self, x: ArrayLike, samples: Any, label: str, colour: str = style.INK) -> None:
        """Draw the means of `samples`, a list of runs for each x: open dots with a band."""
        xs, runs = _flat(x), [_flat(each) for each in samples]
        self._plot.wants_simulation = True
        if not (runs and self._plot.dots):
            return
        mean = _flat([each.mean() for each in runs])
        stderr = _flat(
            [each.std(ddof=1) / len(each) ** 0.5 if len(each) > 1 else np.nan for each in runs]
        )
        self._record(label, "simulated", xs, mean, stderr)
        self._xs.append(xs)
        low, high = mean - style.BAND * stderr, mean + style.BAND * stderr
        self.axes.vlines(xs, low, high, color=colour, alpha=0.35, linewidth=4.5, zorder=2)
        self.axes.plot(xs, mean, color=colour, **style.LOOKS["simulated"])
        self._plot.has_simulation = True

    def regions(
        self, x: ArrayLike, y: ArrayLike, index: Any, names: Mapping[str, str], *, log: str
    ) -> None:
        """Colour a grid (len(y), len(x)) by `index` into `names`, which maps labels to colours."""
        xs, ys, cells = _flat(x), _flat(y), np.asarray(index)
        tints = np.array([[0.4 + 0.6 * part for part in to_rgb(c)] for c in names.values()])
        self.axes.pcolormesh(
            _edges(xs, "x" in log), _edges(ys, "y" in log), tints[cells], rasterized=True
        )
        self.axes.set(xlim=_edges(xs, "x" in log)[[0, -1]], ylim=_edges(ys, "y" in log)[[0, -1]])
        self._is_map = True
        for number, label in enumerate(names):
            rows, columns = np.nonzero(cells == number)
            if rows.size:
                self._record(label, "exact", xs[columns], ys[rows], np.nan, number)
                self._plot.key[label] = Patch(color=tints[number])

    def path(self, points: ArrayLike, label: str, kind: str = "one run", **look: Any) -> None:
        """Draw points (n, 2) in a look of their own: things that are not curves of expectations."""
        xs, ys = np.asarray(points, dtype=float).T
        self._record(label, kind, xs, ys)
        (self._plot.key[label],) = self.axes.plot(xs, ys, zorder=4, **look)

    def span(self, first: float, last: float, label: str, colour: str) -> None:
        """Shade a range of x."""
        self._record(label, "exact", [first, last], np.nan)
        self._plot.key[label] = self.axes.axvspan(
            first, last, color=colour, alpha=0.13, linewidth=0
        )

    def mark(self, x: float, label: str, kind: str = "exact", colour: str = style.GREY) -> None:
        """Draw a vertical line, if x is positive and finite."""
        if 0 < x < math.inf:
            self._record(label, kind, x, np.nan)
            look = style.LOOKS[kind] | {"linewidth": 1.0, "zorder": 1}
            self._plot.key[label] = self.axes.axvline(x, color=colour, **look)

    def zero(self) -> None:
        """Draw the line y = 0."""
        self.axes.axhline(0, color=style.GREY, linewidth=0.5, zorder=1)

    def label(self, x: str, y: str, title: str = "", log: str = "") -> None:
        """Label the axes. Those in `log` are logarithmic, if their values are all positive."""
        self.axes.set(xlabel=x, ylabel=y, title=title)
        for name, axis, drawn in (
            ("x", self.axes.xaxis, self._xs),
            ("y", self.axes.yaxis, self._ys),
        ):
            values = np.concatenate([np.empty(0), *drawn])
            values = values[~np.isnan(values)]
            if name in log and (self._is_map or (values.size and values.min() > 0)):
                self.axes.set(**{f"{name}scale": "log"})
                decades = abs(np.diff(np.log10(axis.get_view_interval()))[0])
                if decades < 0.7:
                    axis.set_major_locator(MaxNLocator(5))
                else:
                    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2 else (1,)))
                axis.set_major_formatter(
                    lambda value, _: num(value, powers_from=1e4).removeprefix("1 × ")
                )
                axis.set_minor_formatter(NullFormatter())
                axis.set_minor_locator(LogLocator(subs=(2, 5) if decades < 5 else (1,)))
            elif name == "x" and values.size and not (values % 1).any():
                axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))


class Plot:
    """A figure of one or more panels in a row, with one legend below them.

    With `dots` false, simulated values are left out, for settings in which they would mislead.
    """

    def __init__(self, panels: int = 1, height: float = 2.7, *, dots: bool = True) -> None:
        self.dots = dots
        style.use_style()
        self.figure = Figure(figsize=(style.WIDTH, height), layout="constrained")
        self.rows: list[list[Any]] = []
        self.key: dict[str, Any] = {}
        self.has_simulation = self.wants_simulation = False
        grid = self.figure.subplots(1, panels, squeeze=False)[0]
        self.panels = [Panel(self, axes, "abcdef"[n]) for n, axes in enumerate(grid)]

    def share_limits(self, axes: str = "xy") -> None:
        """Give all panels the same range on these axes."""
        for name in axes:
            limits = [getattr(panel.axes, f"get_{name}lim")() for panel in self.panels]
            for panel in self.panels:
                panel.axes.set(**{f"{name}lim": (np.min(limits), np.max(limits))})

    def finish(self) -> None:
        """Add the legend, and fix the layout so that every format shares it."""
        if self.has_simulation:
            dot = Line2D([], [], color=style.INK, **style.LOOKS["simulated"])
            band = Line2D([], [], color=style.INK, alpha=0.3, ls="none", marker="|", ms=9, mew=4.5)
            self.key[f"simulated, ± {style.BAND} s.e."] = (band, dot)
        columns = 3 if max(map(len, self.key), default=0) <= 28 else 2
        self.figure.legend(self.key.values(), self.key, loc="outside lower center", ncols=columns)
        self.figure.set_figheight(
            self.figure.get_figheight() + 0.15 * (len(self.key) // columns - 1)
        )
        self.figure.draw_without_rendering()
        self.figure.set_layout_engine(None)
