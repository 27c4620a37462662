"""Read a reader's own table as a stream: tasks in order, standardised, with rows held out."""

import csv
import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftbook.model.validation import LARGEST, SMALLEST, Array, ParameterError, invalid, real
from driftbook.streams.blocks import hold_out
from driftbook_tools import values
from driftbook_tools.files import MEGABYTE, read_bytes
from driftbook_tools.messages import suggestion
from driftbook_tools.tables.cells import Table, as_text, fold
from driftbook_tools.tables.dates import date_reading
from driftbook_tools.tables.features import encode, require_features
from driftbook_tools.tables.layout import name_columns
from driftbook_tools.tables.rows import read_target
from driftbook_tools.tables.shipped import SHIPPED
from driftbook_tools.tables.table import from_frame, read_table
from driftbook_tools.tables.table_stream import TableStream
from driftbook_tools.tables.tasks import PERIODS, Key, rows_in_order

MAX_BYTES = 1024 * MEGABYTE
Features = list[tuple[str, Array]]  # each with the name of its column


def _find(rows: pd.DataFrame, name: str, role: str) -> str:
    """Return a column's name as the table spells it."""
    names = list(rows.columns)
    found = [each for each in names if each == name] or [e for e in names if fold(e) == fold(name)]
    if len(found) > 1:
        raise ParameterError(f"{len(found)} columns are named {name!r}; rename all but one")
    if not found:
        hint = suggestion(str(name), names, repr)
        known = f"Its columns are {str(names[:30])[1:-1]}" if names else "It has no header"
        garbled = ". If they look garbled, save it as UTF-8" * (not known.isascii())
        raise ParameterError(f"it has no column {name!r}, for {role}.{hint} {known}{garbled}")
    return found[0]


def _listed(given: Any) -> list[str]:
    """Return the names in a list, or in a text such as "year,month"."""
    if isinstance(given, str):
        return next(csv.reader([" ".join(given.splitlines())], skipinitialspace=True))
    return [] if given is None else [str(name) for name in np.atleast_1d(given).tolist()]


def _find_all(rows: pd.DataFrame, given: str | Sequence[str] | None, role: str) -> list[str]:
    """Return the columns that are listed, or the one that has this very name, commas and all."""
    is_name = isinstance(given, str) and fold(given) in map(fold, rows.columns)
    names = [str(given)] if is_name else _listed(given)
    return list(dict.fromkeys(_find(rows, name, role) for name in names))


def _task_length(every: Any) -> str | float | None:
    """Return one of PERIODS, a positive number or None."""
    word = re.sub("(ly|s)$", "", fold(every).replace("daily", "day").replace("annual", "year"))
    if every is None or word in PERIODS:
        return every and word
    try:
        return real("every", values.number("every", every), SMALLEST, LARGEST)
    except ParameterError:
        raise invalid("every", every, f"{', '.join(PERIODS)} or a positive number") from None


def _set_missing(table: Table, missing: Any) -> None:
    """Empty the cells that hold one of these words, and tell the table of these numbers."""
    given = set(map(fold, _listed(",".join(_listed(missing)))))
    figures = set(filter(re.compile(values.number_grammar()).fullmatch, given))
    table.codes, table.has_other_codes = list(map(float, figures)), "nothing-else" not in given
    if words := given - figures - {"nothing-else"}:
        is_named = table.rows.map(lambda cell: type(cell) is str and fold(cell) in words)
        table.rows = table.rows.mask(is_named.to_numpy(bool))


def _standardised(known: pd.DataFrame, periods: Array, y: Array, features: Features) -> TableStream:
    """Return the stream of the rows that `rows_in_order` gave."""
    task = known["task"].to_numpy()
    held_out = hold_out(task, pd.factorize(known["time"], use_na_sentinel=False)[0])
    training = ~held_out
    if np.ptp(y[training]) < SMALLEST:
        raise ParameterError("the target is constant on the training rows")
    digest, gaps = hashlib.sha256(), [periods - periods[0]] * bool(any(np.diff(periods) > 1))
    by_name = [column for _, column in sorted(features, key=lambda each: fold(each[0]))]
    for column in (task, held_out, y, *gaps, *by_name):
        digest.update((column + 0.0).astype("<f8").tobytes())
    raw, x = np.empty((len(y), len(features))), np.ones((len(y), len(features) + 1))
    for place, (_, column) in enumerate(features):
        centred = column - column[training].mean()
        varies = np.ptp(column[training]) >= SMALLEST  # a rare flag may be in held-out rows alone
        raw[:, place], x[:, place] = column, centred / centred[training if varies else ...].std()
    mean, scale = float(y[training].mean()), float(y[training].std())

    stream = TableStream(x, (y - mean) / scale, task, held_out, periods=periods)
    stream.raw_x, stream.raw_y, stream.mean, stream.scale = raw, y, mean, scale
    stream.features = tuple(name for name, _ in features)
    stream.lines, stream.sha256 = known.index.to_numpy(), digest.hexdigest()
    return stream


def _describe(stream: TableStream, keys: list[Key]) -> None:
    """Give a stream its tasks' labels, and its account of what was read."""
    middles = stream.lines[[rows[len(rows) // 2] for rows in stream.training_rows]]
    parts = zip(*(map(as_text, key.labels.loc[list(middles)]) for key in keys), strict=True)
    stream.labels = [" ".join(each).replace(" 00:00:00", "") for each in parts]
    first, last = (repr(stream.labels[n][:40])[1:-1] for n in (0, -1))
    readings = " and ".join(f"{key.labels.name!r} as {key.reading}" for key in keys)
    size = f"{len(stream.y):,} rows in {stream.tasks:,} tasks"
    stream.summary = f"Read {size}, {first} to {last}, with {readings}."
    if (np.diff(stream.lines) < 0).any():
        by_line = stream.task[np.argsort(stream.lines)]
        moved = "the tasks" if (np.diff(by_line) < 0).any() else "each task's rows"
        stream.summary += f" Sorting {moved} went against the file's order."


def read_stream(
    source: str | os.PathLike[str] | pd.DataFrame,
    target: str | None = None,
    by: str | Sequence[str] | None = None,
    every: str | float | None = None,
    *,
    features: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    dates: str | None = None,
    missing: str | float | Sequence[str | float] | None = None,
    sheet: str | None = None,
) -> TableStream:
    """Read a table as a stream of tasks.

    Half of each task's rows are held out, in blocks of neighbours. The features and the target are
    standardised by the training rows of all tasks, and an intercept is added.

    Parameters
    ----------
    source
        A CSV (which may be compressed), .xlsx or Parquet file, a DataFrame, or the name of a
        shipped stream, such as ``"bikeshare"``, which needs no other argument.
    target
        The column to predict: numbers, or two words, which become 0 and 1.
    by
        The column that says which task a row is in, or several, as in ``"year,month"``. Numbers
        and dates are sorted.
    every
        How long a task is: hour, day, week, month, quarter or year, or a number if `by` holds
        numbers. By default each value of `by` is a task.
    features, ignore
        The columns to predict from, by default all the others; and columns to leave out.
    categorical
        Columns to take as categories, even if they hold numbers.
    dates
        How to read `by`, where its cells do not settle that: ``"day-first"``, ``"month-first"``,
        ``"year-first"``, a `strftime` format such as ``"%d.%m.%Y"``, ``"numbers"`` or ``"labels"``.
    missing
        What the table writes for no value, such as ``-999``: one number or word, or several.
        Add ``"nothing-else"`` if other numbers that are repeated far from the rest are real.
    sheet
        The name of a workbook's sheet. By default it is the first that is visible.
    """
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise invalid("source", source, "a file's path, a DataFrame or a shipped stream's name")
    if isinstance(source, str) and source in SHIPPED and not (target and Path(source).is_file()):
        shipped = SHIPPED[source]
        source, target = shipped.path, target or shipped.target
        by, every = (by, every) if _listed(by) else (shipped.by, every or shipped.every)
    what = "the DataFrame" if isinstance(source, pd.DataFrame) else f"the data file {str(source)!r}"
    if target is None or not _listed(by):
        raise ParameterError(
            f"{what} needs target (--target), the column to predict, and by (--by), the one that "
            f"makes the tasks. Only the shipped streams do not: {', '.join(SHIPPED)}"
        )
    every, dates = _task_length(every), date_reading(dates)
    try:
        if isinstance(source, pd.DataFrame):
            table = from_frame(source)
        else:
            data = read_bytes(Path(source), "the data file", MAX_BYTES)
            table = read_table(data, MAX_BYTES, list(map(fold, [target, by, *_listed(by)])), sheet)
        name_columns(table)
        _set_missing(table, missing)
        rows = table.rows[:0]
        target, by = _find(rows, target, "target"), _find_all(rows, by, "by")
        ignore = _find_all(rows, ignore, "ignore")
        levels = _find_all(rows, categorical, "categorical")
        named = [n for n in (*_find_all(rows, features, "features"), *levels) if n not in ignore]
        if target in (*by, *named):
            raise ParameterError(f"the target, {target!r}, cannot also be a feature, or be by")

        y = read_target(table, target, by)
        known, periods, keys = rows_in_order(table, by, every, dates)
        others = [name for name in rows if name in named or name not in (target, *by, *ignore)]
        chosen = list(dict.fromkeys(others if features is None else named))
        found, levelled = Features(), list[str]()
        for name, column in table.rows[chosen].items():
            encoded, is_level = encode(column[known.index], table, name in named, name in levels)
            found += [(str(name), each) for each in encoded]
            levelled += [str(name)] * bool(encoded and is_level)
            require_features(len(found), len(known))
        stream = _standardised(known, periods, y.loc[known.index].to_numpy(), found)
    except ParameterError as error:
        raise ParameterError(str(error) if what in str(error) else f"{what}: {error}") from None
    stream.target, stream.categorical, stream.period = target, tuple(levelled), keys[-1].period
    stream.notes = tuple(dict.fromkeys(table.notes))
    _describe(stream, keys)
    return stream
