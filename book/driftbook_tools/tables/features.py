"""Turn a table's columns into a linear model's features."""

import re

import numpy as np

from driftbook.model.validation import SMALLEST, Array, ParameterError
from driftbook.streams.moments import Rows
from driftbook_tools.tables import cells
from driftbook_tools.tables.cells import Column, Table, distinct, fold
from driftbook_tools.tables.dates import holds_dates
from driftbook_tools.tables.layout import INDEX_NAME
from driftbook_tools.tables.notes import Kind
from driftbook_tools.tables.numbers import is_number, numbers, require_measured

MAX_FEATURES = 200
_CODE = r"(?:.* )?(?:code|id|zip|state|region|store|type|hour|hr|weekday|day of week|month|season)"
_WITH_UNIT = re.compile(r"\W*\d[\d.,]*(?: \D{1,5}|[.,]\d+\D{1,3})")


def _unused(name: object, reason: str, table: Table) -> list[Array]:
    table.note(Kind.COLUMNS, f"Left out {name!r}, which {reason}.")
    return []


def require_features(count: int, rows: int, cause: str = "") -> None:
    """Refuse more features than the limits allow."""
    if count > min(MAX_FEATURES, cells.MAX_CELLS // rows):
        limits = f"the limits are {MAX_FEATURES} features and {cells.MAX_CELLS:,} numbers"
        raise ParameterError(f"{cause}{limits}; leave some out with ignore (--ignore)")


def _words(column: Column, table: Table) -> Rows:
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
    return np.array([place[name] for name in names])[codes]


def _indicators(name: object, codes: Rows, table: Table) -> list[Array]:
    """Return a 0-or-1 feature for each category but the commonest, which the intercept covers."""
    counts = np.bincount(codes)
    common = counts > 1  # nothing that is learnt from a single row is ever used
    if counts[common].sum() < len(codes) / 2:
        return _unused(name, "seldom repeats", table)
    frequent = counts >= len(codes) / 100
    if common.sum() > MAX_FEATURES and counts[frequent].sum() > len(codes) / 2:
        common = frequent
    kept = [code for code in np.flatnonzero(common) if code != counts.argmax()]
    require_features(len(kept), len(codes), f"{name!r} has {len(counts):,} categories, and ")
    if not kept:
        return _unused(name, "hardly varies", table)
    rare = f", counting {np.sum(~common):,} rare ones as the commonest" * (not common.all())
    table.note(Kind.COLUMNS, f"Encoded the {len(counts):,} categories of {name!r} as 0 or 1{rare}.")
    return [(codes == code).astype(float) for code in kept]


def _filled(name: object, values: Array, table: Table) -> list[Array]:
    """Fill each gap with the mean of the rows before it, and flag them where that says little."""
    gaps = np.isnan(values)
    if gaps.all() or np.ptp(values[~gaps]) < SMALLEST:
        if gaps.all() or not gaps.any():
            return _unused(name, "is constant", table)
        table.note(Kind.COLUMNS, f"Encoded {name!r} as 1, or 0 where it is empty.")
        return [(~gaps).astype(float)]
    if not gaps.any():
        return [values]
    so_far = np.nancumsum(values) / np.maximum(np.cumsum(~gaps), 1)  # which starts at 0
    is_flagged = bool(gaps[0] or gaps.mean() > 0.2)
    how = "with the mean of the earlier rows" + ", and flagged them in a feature" * is_flagged
    table.note(Kind.VALUES, f"Filled the empty cells of {name!r} ({gaps.sum():,}) {how}.")
    return [np.where(gaps, so_far, values), gaps.astype(float)][: 1 + is_flagged]


def encode(column: Column, table: Table, named: bool, levels: bool) -> tuple[list[Array], bool]:
    """Return the features of a column whose rows are in order, and whether they are categories.

    The reader may have `named` it as a feature, or asked for its `levels`.
    """
    name, is_dated = fold(column.name), holds_dates(column)
    if is_dated and not named:
        return _unused(column.name, "holds dates", table), False
    values, is_text = numbers(column, table)
    is_whole, is_word = not (values % 1 > 0).any(), is_text
    if not named and INDEX_NAME.fullmatch(name) and is_whole:
        if name not in ("id", "index") or column.is_unique:
            return _unused(column.name, "labels the rows, or has no name", table), False
        levels = name == "id"  # one that repeats may be a shop's, and an "index" is of prices
    if is_text.any():  # 1,5 among points, or 2.5 kg, is a number that is written otherwise
        codes, texts = distinct(column)
        has_units = len(texts) > 20 and not is_dated
        figures = [is_number(cell) or (has_units and _WITH_UNIT.fullmatch(cell)) for cell in texts]
        is_word = is_text & ~np.array(figures, bool)[codes]
        cells.refuse(column, (column == cells.UNCOMPUTED).to_numpy(), "")
    if levels or 2 * is_word.sum() > np.sum(is_text | np.isfinite(values)):
        codes = _words(column, table) if is_text.any() else np.unique(values).searchsorted(values)
        return _indicators(column.name, codes, table), True
    remedy = "correct it, or use missing (--missing), categorical (--categorical) or ignore"
    cells.refuse(column, is_text, f"which is not written like a column of numbers; {remedy}")
    require_measured(column, values, table)
    if re.fullmatch(_CODE, name) and is_whole and column.nunique() > 2:
        table.note(Kind.COLUMNS, f"Took {column.name!r} as amounts; for codes, use --categorical.")
    return _filled(column.name, values, table), False
