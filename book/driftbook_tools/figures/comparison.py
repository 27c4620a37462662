"""Compare the numbers of two records, allowing for the rounding of another machine."""

import reprlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from driftbook_tools.publish.plots import COLUMNS

OF_SERIES = 1e-9  # of a series' largest value
OF_PANEL = 1e-12  # of a panel's largest, for a series that is a difference of nearly equal numbers

Numbers = dict[str, Any]  # the `numbers` of a record
Point = list[float | None]  # x, y, stderr and value


def printable(value: Any) -> str:
    """Return a record's text as it is, unless a terminal would act on it."""
    return value if isinstance(value, str) and value.isprintable() else reprlib.repr(value)


class Series(NamedTuple):
    """What tells a series from the others of its figure."""

    panel: str
    name: str
    kind: str

    def __str__(self) -> str:
        return "panel {}, {} ({})".format(*map(printable, self))


def by_series(numbers: Numbers) -> dict[Series, list[Point]]:
    """Return the points of each series, with none for one that is listed and has lost its rows."""
    found: dict[Series, list[Point]] = {
        Series(panel, each["series"], each["kind"]): []
        for panel, about in numbers.get("panels", {}).items()
        for each in about["series"]
    }
    for row in numbers["rows"]:
        found.setdefault(Series(*row[:3]), []).append(row[3:])
    return found


def _scales(points: Iterable[Point]) -> list[float]:
    """Return the size of each column. A standard error is known only as well as its mean."""
    x, y, _, value = (max(abs(n or 0) for n in each) for each in zip([0] * 4, *points, strict=True))
    return [x, y, y, value]


def differences(old: Numbers, new: Numbers) -> dict[Series, list[str]]:
    """Describe, series by series, each of the `old` numbers that the `new` ones lack."""
    after, found = by_series(new), dict[Series, list[str]]()
    for series, was in by_series(old).items():
        now = after.get(series, [])
        if len(was) != len(now):
            found[series] = [f"{series}: {len(was)} points, now {len(now)}"]
            continue
        panel = _scales(row[3:] for row in new["rows"] if row[0] == series.panel)
        panel[3] = max(panel[3], 1)  # a map's values are ranks and shares, and all may be zero
        for column, scale in enumerate(_scales(now)):
            rounding = max(OF_SERIES * scale, OF_PANEL * panel[column])
            for before, point in zip(was, now, strict=True):
                a, b = before[column], point[column]
                if a != b and (a is None or b is None or abs(a - b) > rounding):
                    change = f"{COLUMNS[3 + column]} was {a}, now {b}"
                    found.setdefault(series, []).append(f"{series}, at x = {point[0]}: {change}")
    return found
