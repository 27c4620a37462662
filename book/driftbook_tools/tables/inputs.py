"""Say which of a table's columns are inputs, and read each as numbers or as categories."""

import re

import numpy as np

from driftbook.model.validation import Array
from driftbook_tools.tables import cells
from driftbook_tools.tables.cells import Column, Table, as_text, distinct, fold
from driftbook_tools.tables.dates import holds_dates
from driftbook_tools.tables.layout import INDEX_NAME
from driftbook_tools.tables.notes import Kind
from driftbook_tools.tables.numbers import is_number, numbers, require_measured
from driftbook_tools.tables.table_stream import Input

_CODE = r"(?:.* )?(?:code|id|zip|state|region|store|type|hour|hr|weekday|day of week|month|season)"
_WITH_UNIT = re.compile(r"\W*\d[\d.,]*(?: \D{1,5}|[.,]\d+\D{1,3})")


def _words(column: Column, table: Table) -> Input:
    """Number each row's category, in alphabetical order."""
    codes, texts = distinct(column)
    blanks = () if table.is_typed else cells.BLANKS[:-2]
    names = [cells.category("nan" if cell in blanks else cell) for cell in texts]
    if len(names) < len(codes) / 2 and {"total", "subtotal", "grand total"} & {*names}:
        table.note(Kind.ROWS, f"Kept the rows that {column.name!r} calls totals.")
    if len({*names}) > len({*map(fold, texts)}):
        table.note(Kind.COLUMNS, f"Kept apart the codes in {column.name!r} that differ in case.")
    # In a CSV, NA and None sort where the empty category does: stored hashes depend on it.
    as_empty = () if table.is_typed else ("na NA", "none")
    order = sorted({*names}, key=lambda name: ("nan" if name in as_empty else name, name))
    place = {name: n for n, name in enumerate(order)}
    spelling = dict(zip(names[::-1], texts[::-1], strict=True)) | {cells.category("nan"): None}
    places = np.array([place[name] for name in names])[codes]
    return Input(str(column.name), places, [spelling[name] for name in order])


def _counts_rows(column: Column, values: Array) -> bool:
    """Whether whole numbers go up or down by one, in time or in the file. Some may be skipped."""
    for ordered in (values, values[np.argsort(column.index)]):
        steps = np.diff(ordered) * np.sign(ordered[-1] - ordered[0])
        if len(steps) > 3 and all(steps > 0) and np.median(steps) == 1:
            return True
    return False


def read_input(column: Column, table: Table, named: bool, levels: bool) -> Input | None:
    """Return a column whose rows are in order, unless it only dates or labels them.

    The reader may have `named` it as a feature, or asked for its `levels`.
    """
    name, is_dated = fold(column.name), holds_dates(column)
    if is_dated and not named:
        table.note(Kind.COLUMNS, f"Left out {column.name!r}, which holds dates.")
        return None
    values, is_text = numbers(column, table)
    is_whole, is_word = not (values % 1 > 0).any(), is_text
    if not named and is_whole:
        # A shop's id repeats, and so does an index of prices.
        repeats = name in ("id", "index") and not column.is_unique
        if (INDEX_NAME.fullmatch(name) and not repeats) or _counts_rows(column, values):
            reason = "which labels the rows, or has no name (--features keeps it)"
            table.note(Kind.COLUMNS, f"Left out {column.name!r}, {reason}.")
            return None
        levels = name == "id"
    if is_text.any():  # 1,5 among points, or 2.5 kg, is a number that is written otherwise
        codes, texts = distinct(column)
        has_units = len(texts) > 20 and not is_dated
        figures = [is_number(cell) or (has_units and _WITH_UNIT.fullmatch(cell)) for cell in texts]
        is_word = is_text & ~np.array(figures, bool)[codes]
        cells.refuse(column, (column == cells.UNCOMPUTED).to_numpy(), "")
    if is_text.any() and (levels or 2 * is_word.sum() > np.sum(is_text | np.isfinite(values))):
        return _words(column, table)
    if levels:
        found, places = np.unique(values, return_inverse=True)
        return Input(str(column.name), places, [None if np.isnan(n) else as_text(n) for n in found])
    remedy = "correct it, or use missing (--missing), categorical (--categorical) or ignore"
    cells.refuse(column, is_text, f"which is not written like a column of numbers; {remedy}")
    require_measured(column, values, table)
    if re.fullmatch(_CODE, name) and is_whole and column.nunique() > 2:
        table.note(Kind.COLUMNS, f"Took {column.name!r} as amounts; for codes, use --categorical.")
    return Input(str(column.name), values)
