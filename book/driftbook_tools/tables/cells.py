"""What the cells of a column mean as numbers, and which of them are missing."""

import itertools
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from driftbook.model.validation import LARGEST, Array, ParameterError
from driftbook_tools.values import number_grammar, tidy

Column: TypeAlias = "pd.Series[Any]"
Mask: TypeAlias = NDArray[np.bool_]

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 10**7, 5_000, 2 * 10**8
SPREADSHEET_ERROR = r"#(?:N/A|[A-Z/0]+[!?]|##+(?![^,;\t]))"  # such as #DIV/0!
# What programs write for no value. In a column of labels, the last two are labels.
BLANKS = (
    *("", "nan", "NaN", "-nan", "-NaN", "n/a", "N/A", "#N/A", "#N/A N/A", "#NA", "<NA>", "null"),
    *("NULL", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN", "NA", "None"),
)
EMPTY = re.compile(rf"(?i){'|'.join(map(re.escape, BLANKS[:-2]))}|{SPREADSHEET_ERROR}")
# What people write for no number or date.
MISSING = re.compile(rf"{EMPTY.pattern}|nat?|n\.a\.|none|--?|[—?]|\.\.?|\\N|[+-]?inf(?:inity)?")
_NUMBER = {mark: re.compile(number_grammar(mark, f"{other} '’")) for mark, other in (".,", ",.")}
_PLAIN = {mark: str.maketrans(mark, ".", f"{other} '’") for mark, other in (".,", ",.")}
_UNITS = re.compile("[$€£¥₹%]")  # signs that only scale a column
_NEGATIVE = re.compile(r"^\( *(\d.*?) *\)$|^(\d.*)-$|^- +")
_TRUTH = {"true": "1", "false": "0"}


@dataclass
class Table:
    """The rows below a header, each indexed by its line in the file, and notes for the reader.

    A column holds numbers, times, ordered categories, or else text mixed with numbers.
    """

    header: list[str] = field(default_factory=list)  # as found: it may be empty, or a title
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)
    size: int = 0  # its number of rows before any were left out
    is_typed: bool = False  # as a DataFrame is, so that its text is meant as text
    delimiter: str = ""
    decimal: str | None = None  # the mark that its first rows show beyond doubt


def require_size(rows: int, columns: int) -> None:
    """Refuse a table that is past the limits."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        limits = f"{MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells"
        raise ParameterError(f"the limits are {limits}; got {rows:,} rows of {columns:,}")


def fold(name: object) -> str:
    """Return a name or a label without the differences that a reader would not see as any."""
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    return re.sub(r"[\s_]+", " ", tidy(text)).removesuffix(".")


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def as_text(cell: object) -> str:
    """Return a cell as tidy text."""
    if type(cell) is str:
        return tidy(unicodedata.normalize("NFKC", cell))
    return str(cell).removesuffix(".0")


def distinct(column: Column) -> tuple[NDArray[np.intp], list[str]]:
    """Return each row's place among the column's different cells, and those cells as text."""
    codes, cells = pd.factorize(column.to_numpy(object), use_na_sentinel=False)
    return codes, list(map(as_text, cells))


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    return any(number.fullmatch(cell) for number in _NUMBER.values())


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that most cells show beyond doubt: 0,5 does, and 1,234 does not."""
    shown = sum(bool(_NUMBER["."].fullmatch(c)) - bool(_NUMBER[","].fullmatch(c)) for c in cells)
    return None if not shown else "." if shown > 0 else ","


def _column_mark(name: object, cells: list[str], table: Table) -> str:
    """Return a column's decimal mark: the one that it shows, or else the one its table shows."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    shown = (decimal_mark(marked[start : start + 100]) for start in range(0, len(marked), 100))
    mark = next(filter(None, shown), table.decimal)
    if mark or not (cell := next(filter(is_number, marked), "")):
        return mark or "."
    # Each is like 1.121, which holds thousands if it stands among numbers like 945.
    sign, other = (",", ".") if "," in cell else (".", ",")
    lengths = [len(each.lstrip("-")) for each in cells if each.lstrip("-").isdecimal()]
    hundreds = lengths.count(3) if max(lengths, default=0) == 3 else 0
    if 0 < hundreds < 3 or (not hundreds and sign == "," and table.delimiter != ";"):
        raise ParameterError(
            f"{cell!r} in {name!r} could hold thousands or decimals; save it with no thousands "
            "separators, or with another number of decimals"
        )
    if hundreds or table.delimiter == ";":
        role = "thousands" if hundreds else "decimals"
        table.notes.append(f"Took the {sign!r} in {name!r} to mark {role}; it could mark either.")
    return other if hundreds else sign


def _bare_amounts(name: object, cells: list[str], notes: list[str]) -> list[str]:
    """Return cells without signs such as $ and %, and with a minus for (2.5) and 2.5-."""
    if all(re.fullmatch(r"\(\d\d?\)|\d\d?-|\D*", cell) for cell in cells):
        return cells  # (1) and (2) alone are labels
    signs = {"".join(_UNITS.findall(cell)) for cell in cells if re.search("[1-9]", cell)}
    cells = [_NEGATIVE.sub(r"-\1\2", _UNITS.sub("", cell).strip()) for cell in cells]
    if len(signs) > 1 and all(is_number(cell) or MISSING.fullmatch(cell) for cell in cells):
        notes.append(f"Passed over signs such as $ and % in {name!r}, though its rows differ.")
    return cells


def numbers(column: Column, table: Table, amounts: bool = True) -> tuple[Array, Mask]:
    """Return the cells as numbers, with NaN for the rest, and a mask of those that hold other text.

    With `amounts`, they may be written as in accounts.
    """
    if column.dtype.kind == "f":
        return np.where(np.isfinite(column), column, np.nan), np.zeros(len(column), bool)
    codes, stored = pd.factorize(column.to_numpy(object), use_na_sentinel=False)
    cells, written = list(map(as_text, stored)), [type(cell) is str for cell in stored]
    if not table.is_typed and all(cell.lower() in _TRUTH or cell in BLANKS for cell in cells):
        cells = [_TRUTH.get(cell.lower(), "") for cell in cells]
    if amounts and re.search(rf"{_UNITS.pattern}|\)|-(?!\S)", " ".join(cells)):
        cells = _bare_amounts(column.name, cells, table.notes)
    mark = _column_mark(column.name, list(itertools.compress(cells, written)), table)

    def read(cell: str, mark: str) -> float:
        return float(cell.translate(_PLAIN[mark])) if _NUMBER[mark].fullmatch(cell) else np.nan

    values = np.array(list(map(read, cells, (mark if each else "." for each in written))), float)
    unread = ~np.isfinite(values)
    values[unread] = np.nan
    unread[unread] = [not MISSING.fullmatch(cells[place]) for place in np.flatnonzero(unread)]
    return values[codes], unread[codes]


def require_read(column: Column, unread: Mask, kind: str, remedy: str = "") -> None:
    """Refuse a column that has an unread cell, by its line."""
    if unread.any():
        line, cell = next(iter(column[unread].items()))
        raise ParameterError(
            f"line {line} has {str(cell)[:40]!r} among the {kind} of {column.name!r}; correct or "
            f"empty that cell{remedy}"
        )


def require_measured(column: Column, values: Array, unread: Mask, remedy: str = "") -> None:
    """Refuse a column of numbers that has other text, or a number too large to compute with."""
    require_read(column, unread, "numbers", remedy)
    if (np.abs(values) > LARGEST).any():
        raise ParameterError(f"{column.name!r} has a number beyond ±{LARGEST:g}")
