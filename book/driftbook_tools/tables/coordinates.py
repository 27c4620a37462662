"""Tell the coordinates in a table of optima from its labels, and refuse what could be misread."""

import re
import reprlib

import numpy as np
import pandas as pd

from driftbook.model.validation import Array, ParameterError
from driftbook_tools.tables.cells import Table, decimal_mark, fold
from driftbook_tools.tables.dates import holds_dates
from driftbook_tools.tables.layout import counts_up, is_label, is_task_index
from driftbook_tools.values import number_grammar, tidy

_NUMBER = re.compile(number_grammar(".,"), re.ASCII)


def _value(cell: str) -> float:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else np.nan


def _could_number_tasks(cells: pd.Series) -> bool:
    """Whether they are whole and rise, as years do, or an index that was filtered."""
    found = np.array([_value(cell) for cell in cells])
    return bool((found % 1 == 0).all() and found[0] >= 0 and (np.diff(found) > 0).all())


def _column_names(table: Table, rows: pd.DataFrame) -> list[str]:
    """Return a name for each column, or none if what stands above the rows is only a title."""
    header, width = table.header[int(rows.columns[0]) :], rows.shape[1]
    if width < len(header):
        raise ParameterError(f"line {rows.index[0]} has no value for column {header[width]!r}")
    if table.delimiter == "," and width == 2 * len(header) > 2:
        raise ParameterError("its commas both part the columns and mark decimals; use points")
    return header if len(header) == width else []


def _label_columns(table: Table, rows: pd.DataFrame, names: list[str]) -> list[int]:
    """Return the columns that number or describe the tasks."""
    labels: list[int] = []
    for place, (column, name) in enumerate(zip(rows.columns, names, strict=False)):
        cells = rows[column]
        # A first column with gaps is more likely the rest of a title than the tasks' names.
        filled = cells[cells != ""] if place else cells
        in_words = not filled.empty and (all(map(is_label, filled)) or holds_dates(filled))
        leads = place == len(labels) or fold(name) not in ("", "-", "k")
        is_index = is_task_index(name) and leads and len(labels) < len(names) - 1
        if is_index and not in_words:
            in_order = _could_number_tasks(cells)
            if fold(name) == "k":  # which may as well name a coordinate
                in_order = place == 0 and counts_up([f"{_value(cell):g}" for cell in cells])
            if place == 0 and not in_order:
                start = reprlib.repr(cells.tolist())
                raise ParameterError(f"column {name!r} must number the tasks in order; got {start}")
            is_index = in_order or (place == len(labels) and "unnamed" in fold(name))
        if in_words or is_index:
            labels.append(int(column))
            if place or not is_index:
                reason = "is text" if in_words else "numbers the rows"
                table.notes.append(f"Left out column {name!r}, which {reason}.")
    return labels


def _refuse_ambiguity(table: Table, rows: pd.DataFrame, is_named: bool, dim: int | None) -> None:
    cells, line, first = rows.to_numpy().ravel().tolist(), rows.index[0], rows.iloc[0].tolist()
    whole = all(_NUMBER.fullmatch(cell) and not {".", ","} & {*cell} for cell in cells)
    if table.delimiter == "," and len(first) == 2 and whole and not is_named and dim != 2:
        if not rows.iloc[:, 1].str.startswith("-").any():
            raise ParameterError(
                f"line {line}, {','.join(first)!r}, could be two numbers or one with a decimal "
                "comma; write decimal points, or set dim"
            )
    elif not is_named and len(first) > 1 and counts_up(first) and not whole:
        raise ParameterError(
            f"line {line} could be column numbers or a first task; remove it, or write its "
            "numbers with a decimal point"
        )
    comma = next((cell for cell in cells if "," in cell), None)
    if comma and any("." in cell for cell in cells):
        raise ParameterError(f"it mixes decimal points with commas, as in {comma!r}")
    if comma and table.delimiter != ";" and not decimal_mark(cells):
        raise ParameterError(f"the comma in {comma!r} could mark thousands; use a point")


def coordinates(table: Table, dim: int | None) -> Array:
    """Return the numbers, of shape (tasks, dim), and add to the table's notes what was left out."""
    rows = table.rows.astype(object).map(
        lambda cell: tidy(cell) if type(cell) is str else str(cell).removesuffix(".0"), "ignore"
    )
    rows = rows.where(rows.notna(), "").astype(object)
    used = rows.columns[(rows != "").any()]
    rows = rows.loc[:, used.min() : used.max()]
    if names := _column_names(table, rows):
        rows = rows.drop(columns=_label_columns(table, rows, names))
    if rows.empty:
        raise ParameterError("it has no column of numbers")
    if not table.header and rows.shape[1] == 1 < len(rows) and rows.iloc[0, 0] == "0":
        # pandas heads a Series with 0, and writes each of its numbers with a point or an exponent.
        below = rows.iloc[1:]
        if below.iloc[:, 0].str.contains("[.,eE]").all():
            note = f"Took the 0 on line {rows.index[0]} for a heading"
            table.notes.append(f"{note}. It could also be a first task: if so, write it as 0.0.")
            rows = below
    _refuse_ambiguity(table, rows, bool(names), dim)
    if not names and rows.shape[1] > 1 and len(rows) > 2 and _could_number_tasks(rows.iloc[:, 0]):
        table.notes.append("Took the first column for a coordinate; if it is not, head it 'task'.")

    for line, cells in zip(rows.index, rows.to_numpy().tolist(), strict=True):
        if unread := [cell for cell in cells if not _NUMBER.fullmatch(cell)]:
            fault = f"must hold {len(cells)} finite numbers"
            if unread == cells:
                fault = "has no numbers (if it is not a task, remove it)"
            raise ParameterError(f"line {line} {fault}; got {unread[0][:40]!r}")
    return rows.map(_value).to_numpy()
