"""Turn a table's columns into a linear model's features."""

import re

import numpy as np

from driftbook.model.validation import SMALLEST, Array, ParameterError
from driftbook.streams.blocks import Rows
from driftbook_tools.tables.cells import (
    BLANKS,
    MAX_CELLS,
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

MAX_FEATURES = 200
OPTION = "categorical (--categorical)"
_CODE = r"(?:.* )?(?:code|id|zip|state|region|store|type|hour|hr|weekday|day of week|month|season)"


def require_features(count: int, rows: int, cause: str = "") -> None:
    """Refuse more features than the limits allow."""
    if count > min(MAX_FEATURES, MAX_CELLS // rows):
        limits = f"the limits are {MAX_FEATURES} features and {MAX_CELLS:,} numbers"
        raise ParameterError(f"{cause}{limits}; choose some with features (--features)")


def _words(column: Column, table: Table) -> Rows:
    """Number each row's category, in alphabetical order."""
    codes, cells = distinct(column)
    blanks = () if table.is_typed else BLANKS[:-2]
    names = ["nan" if cell in blanks else fold(cell)[:100] for cell in cells]
    if len(names) < len(codes) / 2 and {"total", "subtotal", "grand total"} & {*names}:
        table.notes.append(
            Note(
                f"Kept the rows that {column.name!r} calls totals; remove them if they are.",
                Kind.ROWS,
            )
        )
    # In a CSV, NA and None sort where the empty category does: stored hashes depend on it.
    as_empty = () if table.is_typed else ("na", "none")
    order = sorted({*names}, key=lambda name: ("nan" if name in as_empty else name, name))
    place = {name: n for n, name in enumerate(order)}
    return np.array([place[name] for name in names])[codes]


def _indicators(
    name: object, codes: Rows, training: Mask, keep: bool, notes: list[str]
) -> list[Array]:
    """Return a 0-or-1 feature for each category but the commonest, which the intercept covers."""
    counts = np.bincount(codes)
    # Once standardised, a rare category's rows are so large that they force a tiny step size.
    common = counts >= (1 if keep else max(5, len(codes) / 100))
    if counts[common].sum() < len(codes) / 2:
        reason = f"whose {len(counts):,} categories are mostly rare (under 1% of the rows, or 5)"
        seldom = len(counts) > len(codes) / 2
        reason = "whose text seldom repeats" if seldom else f"{reason}; {OPTION} keeps them"
        notes.append(Note(f"Left out {name!r}, {reason}.", Kind.COLUMNS))
        return []
    common &= np.bincount(codes[training], minlength=len(counts)) > 0
    kept = [code for code in np.flatnonzero(common) if code != counts.argmax()]
    require_features(len(kept), len(codes), f"{name!r} has {len(counts):,} categories, and ")
    kept = [code for code in kept if (codes[training] != code).any()]
    others = f"{np.sum(~common):,} {'that no training row has' if keep else 'rare ones'}"
    rare = f", counting {others} as the commonest" if not common.all() else ""
    if kept:
        notes.append(
            Note(
                f"Encoded the {len(counts):,} categories of {name!r} as 0 or 1{rare}.", Kind.COLUMNS
            )
        )
    else:
        notes.append(Note(f"Left out {name!r}, which hardly varies.", Kind.COLUMNS))
    return [(codes == code).astype(float) for code in kept]


def looks_categorical(name: str, values: Array, y: Array) -> bool:
    """Whether repeated whole numbers are named like a code, or predict better as categories."""
    if not (values[:100] % 1 == 0).all() or not (values % 1 == 0).all():
        return False
    codes = np.unique(values, return_inverse=True)[1]
    counts = np.bincount(codes)
    if not 2 < len(counts) <= min(MAX_FEATURES, len(y) / 5):
        return False
    # A smooth curve is no reason: it is the levels' gain over a parabola that counts.
    curve = np.polynomial.Polynomial.fit(values, y, 1 if len(counts) < 6 else 2)(values)
    as_curve, as_levels = y - curve, y - (np.bincount(codes, y) / counts)[codes]
    gains = as_levels.var() / (len(y) - len(counts)) < 0.8 * as_curve.var() / len(y)
    return bool(gains or re.fullmatch(_CODE, fold(name)))


def encode(
    column: Column, table: Table, training: Mask, categorical: bool
) -> tuple[list[Array], bool]:
    """Return the features that a column gives, unscaled, and whether they are categories."""
    name, notes = column.name, table.notes
    if not categorical and holds_dates(column):
        notes.append(Note(f"Left out {name!r}, which holds dates.", Kind.COLUMNS))
        return [], False
    values, is_text = numbers(column, table)
    missing = np.isnan(values)
    if categorical or is_text.sum() > np.sum(~missing):
        codes = (
            _words(column, table) if is_text.any() else np.unique(values, return_inverse=True)[1]
        )
        return _indicators(name, codes, training, categorical, notes), True
    require_measured(column, values, is_text, f", or name the column in {OPTION} or ignore")
    if missing[training].mean() > 0.5:
        notes.append(Note(f"Left out {name!r}, which is mostly empty.", Kind.COLUMNS))
        return [], False
    if np.ptp(values[training & ~missing]) < SMALLEST:
        notes.append(
            Note(f"Left out {name!r}, which is constant on the training rows.", Kind.COLUMNS)
        )
        return [], False
    if missing.any():
        notes.append(
            Note(f"Filled {missing.sum():,} empty cells of {name!r} with its mean.", Kind.VALUES)
        )
    return [values], False
