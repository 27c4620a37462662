"""Put a table's rows in order, and say which task each is in."""

import contextlib
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from driftbook.model.validation import (
    COUNT_LIMITS,
    LARGEST,
    SMALLEST,
    Array,
    ParameterError,
    invalid,
    real,
)
from driftbook.streams.blocks import Rows
from driftbook_tools import values
from driftbook_tools.tables.cells import (
    Column,
    Mask,
    Table,
    as_text,
    distinct,
    fold,
    numbers,
    require_read,
)
from driftbook_tools.tables.dates import ORDERS, holds_dates, packed_dates, read_dates
from driftbook_tools.tables.labels import ordered_labels
from driftbook_tools.tables.rows import FEWEST_ROWS, leave_out

PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_REMEDY = ", or give dates (--dates) a format such as %d.%m.%Y, or labels"


class Key(NamedTuple):
    """What one column says of each row's task."""

    name: Any
    labels: Column  # which can be sorted, and may be missing
    times: Column  # which are finer, if `every` made the labels
    reading: str
    has_own_order: bool = True


def task_length(every: Any) -> str | float | None:
    """Return one of PERIODS, a positive number or None."""
    word = re.sub("(ly|s)$", "", fold(every).replace("daily", "day").replace("annual", "year"))
    if every is None or word in PERIODS:
        return every and word
    try:
        return real("every", values.number("every", every), SMALLEST, LARGEST)
    except ParameterError:
        raise invalid("every", every, f"{', '.join(PERIODS)} or a positive number") from None


def _as_dates(column: Column, every: Any, reading: str | None) -> Key | None:
    """Return a column as dates, if one reading fits every cell. Refuse one that nearly fits."""
    times, unread, words = read_dates(column, reading)
    if unread.any():
        is_format = reading not in (None, *ORDERS)
        meant = holds_dates(column) and bool(times.notna().any())
        if meant and not every:  # but seasons such as 2012-13 are labels
            meant = not all(re.fullmatch(r"\d{4}\W\d+|nan", cell) for cell in distinct(column)[1])
        if meant or is_format or (every and unread.mean() < 0.1):
            remedy = f" if they are {reading}" if reading else _REMEDY
            require_read(column, unread, "dates", remedy)
        return None
    if isinstance(every, float):
        raise invalid("every", every, f"one of {', '.join(PERIODS)} for dates")
    return Key(column.name, times.dt.to_period(PERIODS[every]) if every else times, times, words)


def _as_numbers(column: Column, found: Array, is_text: Mask, every: Any) -> Key:
    require_read(column, is_text, "numbers", ", or give dates (--dates) as labels")
    times = pd.Series(found, column.index)
    if every:  # rounded first, since 0.3 / 0.1 falls just short of 3
        return Key(column.name, np.floor((times / every).round(9)) * every, times, "numbers")
    cells = {*distinct(column)[1]}
    if any(cell.endswith(".10") and {cell[:-1], f"{cell[:-2]}9"} & cells for cell in cells):
        raise ParameterError(
            f"the .10 in {column.name!r} could be ten or a tenth; drop its 0{_REMEDY}"
        )
    return Key(column.name, times, times, "numbers")


def _key(column: Column, table: Table, every: Any, reading: str | None, within: bool) -> Key:
    """Read a column as dates, as numbers or as labels: the first that fits all its cells."""
    if every and reading == "labels":
        raise ParameterError("labels cannot be grouped; leave out every (--every), or dates")
    is_numeric, may_be_dates = False, reading != "labels"
    if may_be_dates and not holds_dates(column):
        found, is_text = numbers(column, table, amounts=False)
        is_numeric = bool(np.isfinite(found).sum() > is_text.sum())
        if is_numeric and every not in PERIODS and reading in (None, *ORDERS):
            may_be_dates, form = (False, None) if every else packed_dates(column, found)
            reading = form or reading
    if may_be_dates and (key := _as_dates(column, every, reading)):
        return key
    if every in PERIODS or (every and not is_numeric):
        kind, remedy = ("numbers", "make it a number") if is_numeric else ("text", "leave it out")
        raise ParameterError(
            f"every = {every!r} does not fit {column.name!r}, which holds {kind} such as "
            f"{as_text(column.dropna().iloc[0])[:40]!r}; {remedy}, or give dates (--dates) their "
            "format, such as %d.%m.%Y"
        )
    if is_numeric:
        return _as_numbers(column, found, is_text, every)
    labels, has_own_order = ordered_labels(column, within, table.notes)
    return Key(column.name, labels, labels, "labels", has_own_order)


def _merge_small(task: Rows, notes: list[str]) -> Rows:
    """Renumber sorted tasks, so that each of very few rows joins a neighbour."""
    sizes = np.bincount(task)
    median, most = np.median(sizes), COUNT_LIMITS["tasks"][1]
    if len(sizes) > most or median < FEWEST_ROWS:
        raise ParameterError(
            f"it must have at most {most:,} tasks, most of them of {FEWEST_ROWS} rows or more; got "
            f"{len(sizes):,} with a median of {median:g}. Make longer tasks with every (--every)"
        )
    stands = sizes >= FEWEST_ROWS
    if stands.sum() > 2:  # a recording seldom starts or ends on a boundary
        stands[[0, -1]] &= sizes[[0, -1]] >= median / 5
    if stands.sum() < 2:
        raise ParameterError("its rows make one task, and a stream needs two or more")
    if not stands.all():
        notes.append(
            f"Merged {np.sum(~stands):,} of {len(sizes):,} tasks into a neighbour, for having few "
            f"rows ({sizes[~stands].sum():,} in all)."
        )
    return np.maximum(np.cumsum(stands) - 1, 0)[task]


def _finer_times(table: Table, by: list[str], reading: str | None) -> Any:
    """Return the first other column of dates, which can order the rows within a task, or zero."""
    for name, column in table.rows.items():
        if name not in by and holds_dates(column):
            with contextlib.suppress(ParameterError):  # the file's order will do
                times, unread, _ = read_dates(column, reading if reading in ORDERS else None)
                if unread.mean() < 0.5:
                    table.notes.append(f"Ordered each task's rows by {name!r}.")
                    return times
    return 0


def rows_in_order(
    table: Table, by: list[str], every: str | float | None, reading: str | None
) -> tuple[pd.DataFrame, list[Key]]:
    """Return each row's task and time, sorted and indexed by its line, and the keys of `by`."""
    if all(fold(name) in PERIODS for name in by):  # month,year is year,month
        by = sorted(by, key=lambda name: -list(PERIODS).index(fold(name)))
    columns = [table.rows[name] for name in by]
    if len(by) > 1 and every == fold(by[-1]):
        every = None
    if len(by) > 1 and (every or "%" in (reading or "")):  # together, they are a date
        parts = [np.array(cells, object)[codes] for codes, cells in map(distinct, columns)]
        joined = pd.Series(map(" ".join, zip(*parts, strict=True)), table.rows.index, object)
        columns = [joined.where(table.rows[by].notna().all(axis=1)).rename(",".join(by))]
    keys = [_key(column, table, every, reading, n > 0) for n, column in enumerate(columns)]
    for column, key in zip(columns, keys, strict=True):
        lacking = key.labels.index[key.labels.isna()].intersection(table.rows.index)
        leave_out(table, lacking, f"for lacking {column.name!r}")
    if table.rows.empty:
        raise ParameterError(f"no row has both the target and {','.join(by)!r}")

    task = np.zeros(len(table.rows), int)
    for key in keys:
        rank = pd.factorize(key.labels.loc[table.rows.index], sort=True)[0]
        if not key.has_own_order:
            rank = pd.factorize(task * (rank.max() + 1) + rank)[0]
        task = pd.factorize(task * (rank.max() + 1) + rank, sort=True)[0]
    time = keys[0].times.loc[table.rows.index] if every else _finer_times(table, by, reading)
    known = pd.DataFrame({"task": task, "time": time}, table.rows.index)
    known = known.sort_values(["task", "time"], kind="stable")
    known["task"] = _merge_small(known["task"].to_numpy(), table.notes)
    if every not in PERIODS:
        return known.assign(period=known["task"]), keys
    period = keys[0].labels.loc[known.index].astype("int64").groupby(known["task"])
    return known.assign(period=period.transform(lambda each: each.mode()[0])), keys
