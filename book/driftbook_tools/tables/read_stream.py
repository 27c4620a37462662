"""Read a reader's own table as a stream: tasks in order, standardised, with rows held out."""

import csv
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from driftbook.model.validation import SMALLEST, Array, ParameterError, invalid
from driftbook.streams.blocks import hold_out
from driftbook_tools.files import MEGABYTE, read_bytes
from driftbook_tools.messages import suggestion
from driftbook_tools.tables.cells import Table, fold, is_number, numbers
from driftbook_tools.tables.dates import date_reading
from driftbook_tools.tables.features import OPTION, encode, looks_categorical, require_features
from driftbook_tools.tables.layout import INDEX_NAME
from driftbook_tools.tables.notes import Kind, Note
from driftbook_tools.tables.rows import name_columns, read_target
from driftbook_tools.tables.shipped import SHIPPED
from driftbook_tools.tables.table import from_frame, read_table
from driftbook_tools.tables.table_stream import TableStream
from driftbook_tools.tables.tasks import PERIODS, Key, rows_in_order, task_length

MAX_BYTES = 1024 * MEGABYTE


def _find(rows: pd.DataFrame, name: str, role: str) -> str:
    """Return a column's name as the table spells it."""
    names = list(rows.columns)
    found = [each for each in names if each == name] or [e for e in names if fold(e) == fold(name)]
    if len(found) > 1:
        raise ParameterError(f"{len(found)} columns are named {name!r}; rename all but one")
    if not found:
        hint = suggestion(str(name), names, repr)
        known = (
            f"Its columns are {', '.join(map(repr, names[:30]))}" if names else "It has no header"
        )
        raise ParameterError(f"it has no column {name!r}, for {role}.{hint} {known}")
    return found[0]


def _listed(given: str | Sequence[str] | None) -> list[str]:
    """Return the names in a list, or in a text such as "year,month"."""
    if isinstance(given, str):
        return next(csv.reader([" ".join(given.splitlines())], skipinitialspace=True))
    return [] if given is None else [str(name) for name in np.atleast_1d(given).tolist()]


def _find_all(rows: pd.DataFrame, given: str | Sequence[str] | None, role: str) -> list[str]:
    """Return the columns that are listed, or the one that has this very name, commas and all."""
    is_name = isinstance(given, str) and fold(given) in map(fold, rows.columns)
    names = [str(given)] if is_name else _listed(given)
    return list(dict.fromkeys(_find(rows, name, role) for name in names))


def _other_columns(table: Table, taken: set[str], categorical: list[str]) -> list[int]:
    """Return the places of all columns but the `taken` ones and a saved index."""
    places = []
    for place, (name, column) in enumerate(table.rows.items()):
        if name in taken and name not in categorical:
            continue
        is_index = name not in categorical and INDEX_NAME.fullmatch(fold(name))
        # An "index" with fractions is a measurement, such as a price index.
        if is_index and not any(numbers(column, Table(decimal="."))[0] % 1 > 0):
            reason = "has no name" if place and "Unnamed" in str(name) else "labels the rows"
            table.notes.append(Note(f"Left out {name!r}, which {reason}.", Kind.COLUMNS))
        else:
            places.append(place)
    return places


def _standardised(
    known: pd.DataFrame, y: Array, places: list[int], categorical: list[str], table: Table
) -> TableStream:
    """Return the stream of the rows that `rows_in_order` gave, from the columns at `places`."""
    task = known["task"].to_numpy()
    held_out = hold_out(task, pd.factorize(known["time"], use_na_sentinel=False)[0])
    training = ~held_out
    if np.ptp(y[training]) < SMALLEST:
        raise ParameterError("the target is constant on the training rows")
    features: list[tuple[str, Array]] = []
    levelled, codes = [], []
    for label, column in table.rows.iloc[:, places].loc[known.index].items():
        encoded, is_categorical = encode(
            column, table, training, (name := str(label)) in categorical
        )
        features += [(name, values) for values in encoded]
        require_features(len(features), len(y))
        if encoded and is_categorical:
            levelled.append(name)
        elif encoded and looks_categorical(name, encoded[0][training], y[training]):
            codes.append(repr(name))
    if codes:
        table.notes.append(
            Note(f"Took {', '.join(codes)} as amounts; for codes, use {OPTION}.", Kind.COLUMNS)
        )

    digest = hashlib.sha256()
    periods = known.groupby("task")["period"].first().to_numpy()
    if (np.diff(periods) > 1).any():
        digest.update((periods - periods[0]).astype("<f8").tobytes())
    by_name = sorted(features, key=lambda feature: fold(feature[0]))
    for values in (task, held_out, y, *(values for _, values in by_name)):
        digest.update(np.nan_to_num(values + 0.0, nan=np.inf).astype("<f8").tobytes())
    x = np.ones((len(y), len(features) + 1))
    x_mean, x_scale = np.zeros(x.shape[1]), np.ones(x.shape[1])
    for place, (_, values) in enumerate(features):
        x_mean[place] = np.nanmean(values[training])
        centred = np.nan_to_num(values - x_mean[place])
        x_scale[place] = centred[training].std()
        x[:, place] = centred / x_scale[place]
    mean, scale = float(y[training].mean()), float(y[training].std())

    stream = TableStream(x, (y - mean) / scale, task, held_out, periods=periods)
    stream.x_mean, stream.x_scale, stream.lines = x_mean, x_scale, known.index.to_numpy()
    stream.features, stream.mean, stream.scale = tuple(name for name, _ in features), mean, scale
    stream.categorical, stream.sha256 = tuple(levelled), digest.hexdigest()
    return stream


def _label(keys: list[Key], line: int, table: Table | None = None) -> str:
    """Return the label of a row's task; with the `table`, as it is spelt there."""
    parts = (
        table.rows.loc[line, key.name] if table and key.reading == "labels" else key.labels[line]
        for key in keys
    )
    return " ".join(str(part).removesuffix(".0").removesuffix(" 00:00:00") for part in parts)


def _describe(stream: TableStream, lines: "pd.Index[int]", keys: list[Key], table: Table) -> None:
    """Give a stream its tasks' labels, and its account of what was read."""
    middles = lines[[rows[len(rows) // 2] for rows in stream.training_rows]]
    stream.labels = [_label(keys, line) for line in middles]
    stream.notes = tuple(n if isinstance(n, Note) else Note(n) for n in dict.fromkeys(table.notes))
    first, last = (repr(_label(keys, line, table)[:40])[1:-1] for line in middles[[0, -1]])
    readings = " and ".join(f"{key.name!r} as {key.reading}" for key in keys)
    stream.summary = (
        f"Read {len(lines):,} rows in {stream.tasks:,} tasks, {first} to {last}, with {readings}."
    )
    if not lines.is_monotonic_increasing:
        by_line = stream.task[np.argsort(lines)]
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
        Columns to take as categories, even if they hold numbers, with a feature for every level.
    dates
        How to read `by`, where its cells do not settle that: ``"day-first"``, ``"month-first"``,
        ``"year-first"``, a `strftime` format such as ``"%d.%m.%Y"``, or ``"labels"``.
    missing
        What the table writes for no value, such as ``-999``: one number or word, or several.
    sheet
        The name of a workbook's sheet. By default it is the first that is visible.
    """
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise invalid("source", source, "a file's path, a DataFrame or a shipped stream's name")
    if isinstance(source, str) and source in SHIPPED and not (target and Path(source).is_file()):
        shipped = SHIPPED[source]
        source, target = shipped.path, target or shipped.target
        by, every = (by, every) if _listed(by) else (shipped.by, every or shipped.every)
    what = (
        "the DataFrame"
        if isinstance(source, pd.DataFrame)
        else f"the data file {str(Path(source))!r}"
    )
    if target is None or not _listed(by):
        raise ParameterError(
            f"{what} needs target (--target), the column to predict, and by (--by), the one that "
            f"makes the tasks. Only the shipped streams do not: {', '.join(SHIPPED)}"
        )
    every, dates = task_length(every), date_reading(dates)
    try:
        if isinstance(source, pd.DataFrame):
            table = from_frame(source)
        else:
            names = {*map(fold, [by, *_listed(by)])}
            table = read_table(
                read_bytes(Path(source), "the data file", MAX_BYTES),
                MAX_BYTES,
                {fold(target), *names},
                labels=() if isinstance(every, float) else names,
                sheet=sheet,
            )
        name_columns(table)
        codes = _listed(missing)
        codes += [float(code) for code in codes if is_number(code)]
        table.rows = table.rows.mask(table.rows.isin(codes)) if codes else table.rows
        rows = table.rows[:0]
        target, by = _find(rows, target, "target"), _find_all(rows, by, "by")
        ignore = _find_all(rows, ignore, "ignore")
        levelled = [n for n in _find_all(rows, categorical, "categorical") if n not in ignore]
        chosen = [*_find_all(rows, features, "features"), *levelled]
        if target in (*by, *({*chosen} - {*ignore})):
            raise ParameterError(f"the target, {target!r}, cannot also be a feature, or be by")

        y = read_target(table, target, by)
        known, keys = rows_in_order(table, by, every, dates)
        if features is None:
            places = _other_columns(table, {target, *by, *ignore}, levelled)
        else:
            places = [list(rows).index(n) for n in dict.fromkeys(chosen) if n not in ignore]
        stream = _standardised(known, y.loc[known.index].to_numpy(), places, levelled, table)
    except ParameterError as error:
        raise ParameterError(str(error) if what in str(error) else f"{what}: {error}") from None
    _describe(stream, known.index, keys, table)
    period = every or fold(keys[-1].name)
    stream.target, stream.period = target, str(period) if period in PERIODS else "task"
    return stream
