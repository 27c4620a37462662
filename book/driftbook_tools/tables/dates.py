"""Find the one reading that fits a column of dates. It never looks at today's date."""

import contextlib
import functools
import re
from collections.abc import Collection
from datetime import date, datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from driftbook.model.validation import Array, ParameterError, invalid
from driftbook_tools.tables.cells import MISSING, Column, Mask, distinct

ORDERS = ("day-first", "month-first", "year-first")
MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
# What a column of dates looks like, among columns of other text.
DATE = re.compile(
    r"(?i)^\s*(?:\d{4}[-/q]+\d|\d{4}\.\d\d?\.\d|\d\d?[./-]\d\d?[./-]\d\d|\d\d?/\d{4}|q\d.\d{4})"
    r"|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)(?:r?uary|ch|il|[eyt]|ust|t?[eo]m?ber)?\b"
    r".*\d\d"
)
# A date's shape has Y for four digits, n for one or two, b for a month's name and q for a quarter.
# Here is what its parts are under each of ORDERS, or under all alike.
_PARTS = {
    **{"Ynn": "ymd", "Ybn": "ymd", "nbY": "dmy", "bnY": "mdy", "bnn": "mdy"},
    **{"Yn": "ym", "Yb": "ym", "nY": "my", "bY": "my", "bn": "my", "Yq": "yq", "qY": "qy"},
    **{"qn": "qy", "nq": "yq", "Y": "y"},
    **{"nnY": "dmy mdy -", "nnn": "dmy mdy ymd", "nbn": "dmy dmy ymd"},
}
_PART_NAMES = {"y": "year", "q": "quarter", "m": "month", "d": "day"}
_NOT_MONTH = f"(?!{'|'.join(name[:3].upper() for name in MONTHS.split())})"
_ZONE = rf"[A-Z][a-z]+/[\w/]+|{_NOT_MONTH}[A-Z]{{1,5}}\b|z|utc|[+-]\d\d?(?::?\d\d)?|[(\[].*[)\]]"
# Its groups are the hour, the minute, the second, and the a or p of a.m. or p.m.
_TIME = re.compile(
    r"(\d\d?)(?:[:.h]?((?<=:)\d\b|\d\d)(?:[:.]?((?<=:)\d\b|\d\d(?:[.,]\d+)?))?|h)?"
    rf"(?: ?([AaPp])\.? ?[Mm]\b\.?)?(?: ?(?:{_ZONE})){{0,3}}"
)
_CLOCK = re.compile(rf"\b(?=\d\d?(?::\d|h\d| ?[AaPp]\.?[Mm]\b)){_TIME.pattern}")
# A date and then a time, which may lack its colons.
_STAMP = re.compile(r"(\d+[-/. ](?:\d+|[A-Za-z]{3})[-/. ]\d+(?!\d)|\d{8})[-Tt _]*(\d.*)")
# Dates that are packed into numbers, which then sort wrongly.
_YEAR_LAST = re.compile(r"(?:\d\d|\d{4}|\d\d?\.)(?:19|20)\d\d")
_SHORT_FORMATS = ("%y", "%y%m", "%m%y", "%m.%y", "%y%m%d", "%d%m%y", "%m%d%y")
_EXAMPLE = datetime(2000, 11, 22, 11, 22, 33)  # with no part that could lose a leading zero


def name_place(word: str, names: str) -> int | None:
    """Return which of the months or weekdays a word names, from 1, in full or cut short."""
    places = (n for n, name in enumerate(names.split(), 1) if name.startswith(word))
    return next(places, None) if len(word) > 2 else None


def holds_dates(column: Column) -> bool:
    """Whether most of a column's first cells look like dates."""
    if column.dtype.kind in "fM":
        return bool(column.dtype.kind == "M")
    cells = [cell for cell in distinct(column.dropna().head(500))[1] if not MISSING.fullmatch(cell)]
    return sum(bool(DATE.search(cell)) for cell in cells) > len(cells) / 2


def date_reading(given: str | None) -> str | None:
    """Return one of ORDERS, "labels" or a `strftime` format, or None if none is given."""
    if given is None or (word := str(given).strip().lower()) in (*ORDERS, "labels"):
        return given and word
    with contextlib.suppress(ValueError, re.error):
        if "%" in word and datetime.strptime(_EXAMPLE.astimezone().strftime(given), given):
            return given
    raise invalid("dates", given, "day-first, month-first, year-first, labels or like %d.%m.%Y")


def full_years(years: Collection[int]) -> dict[int, int]:
    """Return each year in full. Those of two digits take the centuries of the shortest span."""
    # Of equal spans, one that ends by 2049 comes first.
    options = [
        {year: last - (last - year) % 100 if year < 100 else year for year in years}
        for last in range(2049, 1949, -1)
    ]
    return min(options, key=lambda full: int(np.ptp([*full.values()] or [0])))


def _shape(day: str) -> tuple[str, list[int]]:
    """Return the shape of a date with no time, and the number in each of its parts."""
    day = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\b(?:of|at|on)\b|(?<=\d{4}) ?m(?=\d)", " ", day.lower())
    # Digits that run together, as in 31012024 or 202401, are parted first.
    for packed in (r"(\d\d)?(\d\d)(19\d\d|20\d\d)", r"(\d{4})(\d\d)(\d\d)?"):
        found = re.fullmatch(packed, day)
        if found and (len(day) == 8 or int(found[2]) <= 12):
            day = " ".join(filter(None, found.groups()))
    shape, parts = "", []
    for word in re.findall(r"q[1-4](?!\d)|\b[1-4]q|\d+|[^\W\d_]+|[^\s,./:;@'’_-]", day):
        if word.isdecimal():
            shape += {1: "n", 2: "n", 4: "Y" if word > "1" else "?"}.get(len(word), "?")
            parts.append(int(word[:4]))
        elif re.fullmatch(r"q\d|\dq", word):
            shape, parts = shape + "q", [*parts, 3 * int(word.strip("q")) - 2]
        elif not name_place(word, WEEKDAYS):
            month = name_place(word, MONTHS)
            shape, parts = shape + ("b" if month else "?"), [*parts, month or 0]
    # A year has two digits or more, so 1.2.3 is no date.
    has_year = "Y" in shape or re.search(r"\d\d\W*$" if shape == "nnn" else r"\d\d", day)
    return shape if has_year else "?", parts


def _days(shapes: list[tuple[str, list[int]]], order: int) -> tuple[Array, str]:
    """Return the dates under one of ORDERS, in days from 1970 or NaN, and that reading in words."""
    only_years = not any(len(shape) > 1 for shape, _ in shapes)
    known = {shape: (roles.split() * 3)[order] for shape, roles in _PARTS.items()}
    roles = [known.get(shape, "") if shape != "Y" or only_years else "" for shape, _ in shapes]
    fields = [
        dict(zip(r, parts, strict=False)) for r, (_, parts) in zip(roles, shapes, strict=True)
    ]
    years, days = full_years({each["y"] for each in fields if "y" in each}), []
    for each in fields:
        try:
            day = date(years[each["y"]], each.get("m", each.get("q", 1)), each.get("d", 1))
            days.append(float((day - date(1970, 1, 1)).days))
        except (KeyError, ValueError):
            days.append(np.nan)
    used = ("-".join(map(_PART_NAMES.__getitem__, r)) for r in dict.fromkeys(roles) if "y" in r)
    return np.array(days), " and ".join(used)


def _refuse_swapped(column: Column, shapes: list[tuple[str, list[int]]]) -> None:
    """Refuse foreign dates that went through a spreadsheet, which turns 12/1 but leaves 13/1."""
    turned = [parts[2] for shape, parts in shapes if shape == "Ynn"]
    stayed = [max(parts[:2]) for shape, parts in shapes if shape in ("nnY", "nnn")]
    if min(len(turned), len(stayed)) > 4 and max(turned) <= 12 < min(stayed):
        raise ParameterError(
            f"the dates in {column.name!r} change their form after each 12th, so a spreadsheet may "
            "have swapped day and month; import them as text, or else give dates (--dates)"
        )


def _is_far_likelier(days: Array, year_first: Array) -> bool:
    """Whether a reading beats the year-first one, which fits most dates like 31/01/24 as well.

    It does if the rows are in better order by it, or else if the other spreads a month's days
    over as many years.
    """
    steps = [np.diff(each[~np.isnan(each)]) for each in (days, year_first)]
    turns, rival_turns = (min(np.sum(each > 0), np.sum(each < 0)) for each in steps)
    if 2 * min(turns, rival_turns) < max(turns, rival_turns):
        return bool(turns < rival_turns)
    span, rival_span = (np.ptp(np.cumsum(np.r_[0, each])) for each in steps)
    return bool(rival_span > (3 if rival_span > 25 * 365 else 100) * span)


def _one_reading(
    column: Column, days: list[str], codes: NDArray[np.intp], order: str | None
) -> tuple[Array, str]:
    """Return each row's day under the order that fits best. Refuse if two fit alike."""
    shapes = [_shape(day) for day in days]
    if all(re.fullmatch(r"\D+ (?:0?[1-9]|[12]\d|3[01])|nan", day) for day in days):
        shapes = [("?", [])] * len(days)  # in "Jan 15", 15 could be a day as well as a year
    if not order:
        _refuse_swapped(column, shapes)
    orders = [order] if order else list(ORDERS)
    if not any(" " in _PARTS.get(shape, "") for shape, _ in shapes):
        del orders[1:]  # all read alike
    elif any(re.match(r"\d\D", day) for day in days):
        del orders[2:]  # no year has one digit
    readings = {name: _days(shapes, ORDERS.index(name)) for name in orders}
    misses = {name: np.isnan(found).sum() for name, (found, _) in readings.items()}
    if len(orders) == 3:
        rival = readings["year-first"][0][codes]
        # A reading still competes if it misses a few mistyped dates.
        near = [name for name in ORDERS[:2] if misses[name] < misses["year-first"] + len(days) / 10]
        if any(_is_far_likelier(readings[name][0][codes], rival) for name in near):
            del misses["year-first"]
    first, *others = (name for name in misses if misses[name] == min(misses.values()))
    for other in others:
        if (differ := np.abs(readings[first][0] - readings[other][0]) > 0).any():
            raise ParameterError(
                f"the dates in {column.name!r}, such as {days[differ.argmax()]!r}, could be either "
                f"{first} or {other}; say which with dates (--dates)"
            )
    return readings[first][0][codes], readings[first][1]


def _day_and_clock(cell: str) -> tuple[str, str]:
    if (stamp := _STAMP.fullmatch(cell)) and _seconds(stamp[2]) >= 0:
        return stamp[1], stamp[2]
    clock = _CLOCK.search(cell)
    return (cell.replace(clock[0], " ").strip(), clock[0]) if clock else (cell, "0")


@functools.lru_cache(100_000)
def _seconds(clock: str) -> float:
    """Return the seconds since midnight on the local clock, whatever its zone, or NaN."""
    if not (found := _TIME.fullmatch(clock)):
        return np.nan
    hour, minute, second = (float(part.replace(",", ".")) for part in found.groups("0")[:3])
    if found[4] and hour <= 12:
        hour = hour % 12 + 12 * (found[4] in "Pp")
    seconds = 3600 * hour + 60 * minute + second
    return seconds if minute < 60 and second < 61 and seconds <= 86400 else np.nan


def _with_zeros(cells: list[str]) -> list[str]:
    """Give back the zeros that a spreadsheet drops from 01312024, 01.2020 and 2020.10."""
    if not all(re.fullmatch(r"\d+(?:\.\d+)?|nan", cell) for cell in cells):
        return cells
    width = max(map(len, cells))
    decimals = max(len(cell.partition(".")[2]) for cell in cells)
    if decimals == 4 or any(re.search(r"\.0\d$", cell) for cell in cells):
        return [f"{float(cell):.{decimals}f}" for cell in cells]
    # 1312024 may stand alone, where 12024 could as well be a zip code.
    width += bool(width == 7 and _YEAR_LAST.fullmatch(f"0{cells[0]}"))
    return [cell.zfill(width) if cell.isdecimal() and width in (6, 8) else cell for cell in cells]


def _by_format(cells: list[str], form: str) -> NDArray[np.datetime64]:
    width, times = len(_EXAMPLE.strftime(form)), dict[int, datetime]()
    for place, cell in enumerate(cells):
        with contextlib.suppress(ValueError):
            padded = cell.zfill(width) if cell.isdecimal() else cell
            times[place] = datetime.strptime(padded, form).replace(tzinfo=None)
    if "%y" in form:
        years = full_years({time.year % 100 for time in times.values()})
        times = {place: time.replace(years[time.year % 100]) for place, time in times.items()}
    return np.array([times.get(place) for place in range(len(cells))], "datetime64[us]")


def packed_dates(column: Column, values: Array) -> tuple[bool, str | None]:
    """Return whether numbers are dates that do not sort as numbers, and their format if it helps.

    With a year of two digits, only the file's order shows it: 311299 is followed by 010100.
    """
    known = np.isfinite(values)
    cells = _with_zeros(distinct(column[known])[1])
    if all(map(_YEAR_LAST.fullmatch, cells)):
        return True, None
    steps = np.diff(values[known])
    if 2 < np.count_nonzero(steps) < len(cells) and steps.min() < 0 < steps.max():
        for form in _SHORT_FORMATS:
            days = np.diff(_by_format(cells, form)) / np.timedelta64(1, "D")
            if ((days > 0) & (days < 400)).all():
                return True, form
    return False, None


def read_dates(column: Column, reading: str | None) -> tuple[Column, Mask, str]:
    """Return the times on the local clock or NaT, a mask of the unread cells, and the reading."""
    if column.dtype.kind == "M":
        return column, np.zeros(len(column), bool), "stored dates"
    codes, cells = distinct(column)
    cells = _with_zeros(cells)
    if reading and reading not in ORDERS:
        times, words = _by_format(cells, reading)[codes], reading
    else:
        day_of, clock_of = np.fromiter(map(_day_and_clock, cells), (object, 2)).T
        day_codes, days = pd.factorize(day_of)
        found, words = _one_reading(column, list(days), day_codes[codes], reading)
        clocks = np.array(list(map(_seconds, clock_of)))[codes]
        times = found.astype("datetime64[D]") + np.round(clocks * 1e6).astype("timedelta64[us]")
    unread = np.zeros(len(cells), bool)
    for place in np.unique(codes[np.isnat(times)]):
        unread[place] = not MISSING.fullmatch(cells[place])
    return pd.Series(times, column.index), unread[codes], words
