"""Choose the rows of a table that are samples, and count the others, each with its reason."""

import re

import numpy as np
import pandas as pd

from driftbook.model.validation import Array, ParameterError
from driftbook_tools.tables.cells import (
    EMPTY,
    MISSING,
    Column,
    Mask,
    Table,
    distinct,
    fold,
    numbers,
    require_measured,
)
from driftbook_tools.tables.dates import holds_dates
from driftbook_tools.tables.notes import Kind, Note

FEWEST_ROWS = 4  # in a task: two to train on, one to tune on and one to score
_TOTAL = r"(?:grand |sub-? ?)?totals?|sum|average"
_ABROAD = "summe|gesamt|somme|suma|totale|totaal"
_SUMMARY = re.compile(
    rf"(?:(?:.* )?(?:{_TOTAL})|total .*|{_ABROAD}|overall|all"
    r"|avg|mean|median|m(?:in|ax)(?:imum)?|count|std):?"
)


def name_columns(table: Table) -> None:
    """Give the table's columns their names, and drop those with neither a name nor a cell."""
    rows, header = table.rows, table.header
    beyond = rows.iloc[:, len(header) :].notna().any(axis=1)
    if header and beyond.any():
        raise ParameterError(f"line {beyond.idxmax()} has more cells than the header")
    names = {
        place: name or f"Unnamed: {place}"
        for place, name in enumerate(header)
        if name or rows[place].notna().any()
    }
    table.size = len(rows)
    table.rows = rows[list(names)].set_axis(list(names.values()), axis=1)


def leave_out(table: Table, lines: "pd.Index[int]", reason: str) -> None:
    """Drop these lines from the table, and count them in a note."""
    if len(lines):
        where = f"{'from ' * (len(lines) > 1)}line {lines[0]}"
        table.notes.append(
            Note(f"Left out {len(lines):,} of {table.size:,} rows, {reason} ({where}).", Kind.ROWS)
        )
        table.rows = table.rows.drop(lines)


def _summaries(column: Column) -> Mask:
    """Return a mask of the rows whose task is "Total" or the like, unless that is a real task."""
    found = np.zeros(len(column), bool)
    if column.dtype == object:
        codes, cells = pd.factorize(column.to_numpy(), use_na_sentinel=False)
        repeats = np.r_[False, codes[1:] == codes[:-1]]
        is_grouped = repeats.mean() > 0.5 or holds_dates(column)
        for place, cell in enumerate(map(str, cells)):
            if not (cell[:1] + cell[-1:]).isdecimal() and _SUMMARY.fullmatch(fold(cell)):
                rows = codes == place
                found |= rows & (
                    rows.sum() < FEWEST_ROWS or (is_grouped and not repeats[rows].any())
                )
    return found


def _closing_totals(rows: pd.DataFrame) -> "pd.Index[int]":
    """Return the last lines, if each says "Total" or the like where no other row does."""
    for count in range(len(rows)):
        row = rows.iloc[-1 - count]
        says = [n for n, cell in enumerate(row) if re.fullmatch(f"(?:{_TOTAL}):?", fold(cell))]
        if not any((rows.iloc[:, n] == row.iloc[n]).sum() == 1 for n in says):
            break
    return rows.index[len(rows) - count :]


def _two_words(column: Column, table: Table) -> Array:
    """Return a target of two values in words as 0 and 1."""
    codes, cells = distinct(column)
    words = {fold(cell) for cell in cells if not EMPTY.fullmatch(cell)}
    if len(words) > 2:
        words = {word for word in words if not MISSING.fullmatch(word)}
    if len(words) != 2:
        example = f"; got {len(words):,} values, such as {min(words)[:40]!r}" if words else ""
        raise ParameterError(
            f"the target, {column.name!r}, must hold numbers or two words{example}"
        )
    table.notes.append(
        Note(
            f"Took the two values of {column.name!r} as 0 and 1, in alphabetical order.",
            Kind.COLUMNS,
        )
    )
    value = {min(words): 0.0, max(words): 1.0}
    return np.array([value.get(fold(cell), np.nan) for cell in cells])[codes]


def read_target(table: Table, target: str, by: list[str]) -> Column:
    """Return the target of the rows that are samples, and leave the others out of the table."""
    rows = table.rows
    if rows[target].dtype == object:  # files that were joined end to end
        named = rows[rows[target] == target]
        same = (named == np.array(rows.columns, object)) | named.isna()
        leave_out(table, named.index[same.all(axis=1)], "for repeating the header")
    says_total = np.any([_summaries(table.rows[name]) for name in by], axis=0)
    leave_out(table, table.rows.index[says_total], "for holding totals or the like")

    column = table.rows[target]
    values, is_text = numbers(column, table)
    numeric = np.flatnonzero(np.isfinite(values))
    inside = np.zeros(len(column), bool)
    inside[numeric[0] if numeric.size else 0 : numeric[-1] + 1 if numeric.size else None] = True
    if is_text[inside].sum() >= len(numeric):
        values, is_text = _two_words(column, table), np.zeros(len(column), bool)
    require_measured(column, values, is_text & inside)
    # Units stand above the numbers, and remarks below them.
    leave_out(table, column.index[is_text], f"for words in place of {target!r}")
    leave_out(table, column.index[np.isnan(values) & ~is_text], f"for lacking {target!r}")
    if table.rows.empty:
        raise ParameterError("it has 0 rows of numbers")
    leave_out(table, _closing_totals(table.rows), "for holding totals or the like")
    return pd.Series(values, column.index)
