"""Tell a table's rows from its titles, its header and its comments."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from driftbook.model.validation import ParameterError
from driftbook_tools.tables.cells import FIGURE, MISSING, SPREADSHEET_ERROR, WORD, Table, fold
from driftbook_tools.tables.dates import DATE
from driftbook_tools.tables.notes import Kind
from driftbook_tools.tables.numbers import decimal_mark

Head = dict[int, list[str]]  # by line: the first rows that hold anything, and all that start with #
HEAD = 1000  # lines, which are enough to show the layout
HASH = re.compile(rf"\s*(?!{SPREADSHEET_ERROR})#")
TOO_LONG = "has more cells than the header; name every column, and put commas in quotes"
# The name of a column that only numbers the rows, once folded.
INDEX_NAME = re.compile(r"|#|-|id|row|index|level \d|unnamed: [\d.]+")
TASK_NAME = re.compile(rf"(?:# ?)?(?:{INDEX_NAME.pattern}|tasks?|task id|k)")
TIME_NAME = re.compile(r"year|quarter|month|week|day|hour|date|time|period|step")


def is_label(cell: str) -> bool:
    """Whether a cell is words, and not a number, a missing one or a mistyped one."""
    return not ((FIGURE.match(cell) and not WORD.search(cell)) or MISSING.fullmatch(cell))


def counts_up(cells: list[str]) -> bool:
    """Whether the cells are 0, 1, 2, … or 1, 2, 3, …."""
    return any(cells == [str(start + n) for n in range(len(cells))] for start in (0, 1))


def _comments(head: Head) -> Head:
    """Return the lines that start with #, but for rows whose first cell is a label such as #12."""
    hashed = {line: row for line, row in head.items() if HASH.match(row[0])}
    rows = {line: row for line, row in head.items() if any(map(FIGURE.match, row[1:]))}
    firsts = {row[0] for line, row in rows.items() if line not in hashed}
    labels = [c for c in firsts if (is_label(c) or MISSING.fullmatch(c)) and not DATE.search(c)]
    if not rows or len(labels) < len(firsts) / 2:
        return hashed
    width = Counter(map(len, rows.values())).most_common(1)[0][0]

    def is_row(label: str, *rest: str) -> bool:
        struck_out = label[1:] in firsts or (firsts and label[1:2] in ("", " "))
        return len(rest) + 1 == width and any(map(FIGURE.match, rest)) and not struck_out

    return {line: row for line, row in hashed.items() if not is_row(*row)}


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def _above_numbers(rows: Head, comments: Head, table: Table) -> int:
    """Set the header of a table whose names are not known, and return the last line above it."""
    last, named, above = rows[max(rows)], list[list[str]](), 0
    numeric = {n for n, cell in enumerate(last) if cell and not is_label(cell)}
    for line, row in rows.items():
        words = {n for n, cell in enumerate(row) if is_label(cell)}
        only_words = all(n in words or cell in ("", "-") for n, cell in enumerate(row))
        is_numbered = not row[0] and counts_up(row[1:])  # as pandas heads columns with no names
        if is_numbered or (only_words and words and (words & numeric or not named or not numeric)):
            named, above = [*(each for each in named if len(each) == len(row)), row], line
        elif named or not WORD.search(row[0]):
            break
        elif len(row) != len(last):  # a title, such as "Optima, 2026"
            above = line
    if len(named) > 1:
        table.note(Kind.LAYOUT, f"Took the lines of words down to line {above} for headings.")
    if named and (len(named[0]) > 1 or len(last) == 1):
        table.header = named[0]
    elif remarks := [row for n, row in comments.items() if n < min(rows)]:
        names = re.split(r"[,;|\s]+", " ".join(remarks[-1]).strip("# "))  # where NumPy puts them
        is_whole = all(pd.to_numeric([row[0] for row in rows.values()], errors="coerce") % 1 == 0)
        table.header = names if is_whole and len(names) == len(last) else []
    return above


def _has_row_names(
    header: list[str], body: list[list[str]], names: Sequence[str], quoted: bool
) -> bool:
    """Whether each row starts with a name that has no heading, as R writes them."""
    if not header or any(len(row) != len(header) + 1 for row in body):
        return False
    name, first, second = fold(header[0]), [row[0] for row in body], [row[1] for row in body]
    is_dated = DATE.search(first[0]) or re.fullmatch(r"\d{4,}", first[0])
    # If it is the last column that lacks a heading, the first heading fits only its own cells.
    if name in names[1:] and (decimal_mark(second) or (is_dated and not DATE.search(second[0]))):
        return False
    is_plain = not (is_dated or TASK_NAME.fullmatch(name)) and (names or counts_up(first))
    return bool(quoted or is_plain) and len({*first}) == len(first) and not decimal_mark(first)


def find_layout(head: Head, names: Sequence[str], table: Table, quoted: bool = False) -> set[int]:
    """Set a table's header, and return the lines that are none of its rows.

    The header is the row or comment with most of the folded `names`, or else tops the numbers.
    The rows may start with a `quoted` cell.
    """
    comments, candidates = _comments(head), []
    for line, row in list(head.items())[:HEAD]:
        has_own_cell = (row[0], table.delimiter) == ("#", " ")
        bare = row[1:] if has_own_cell else [row[0].lstrip("# "), *row[1:]]
        candidates += [(line, bare), (line, row)]
    rows = {line: _trimmed(row) for line, row in head.items() if line not in comments}
    found = [len({*map(fold, row)} & {*names}) for _, row in candidates]
    if any(found):
        above, table.header = candidates[found.index(max(found))]
        if min(head) < above:
            table.note(Kind.LAYOUT, f"Left out all above the header, which is line {above}.")
    else:
        above = _above_numbers(rows, comments, table) if rows else 0
    if not (body := [row for line, row in rows.items() if line > above]):
        raise ParameterError("it has 0 rows of numbers")
    if below := [line for line in comments if line > above and names]:
        where = f"{len(below):,}, from line {min(below)}"
        table.note(Kind.ROWS, f"Left out the lines that start with # ({where}).")
    if _has_row_names(table.header, body, names, quoted):
        table.header = ["", *table.header]
    return {*range(1, above + 1), *comments}


def name_columns(table: Table) -> None:
    """Give the table's columns their names, and drop those with neither a name nor a cell."""
    rows, header = table.rows, table.header
    beyond = rows.iloc[:, len(header) :].notna().any(axis=1)
    if header and beyond.any():
        raise ParameterError(f"line {beyond.idxmax()} {TOO_LONG}")
    names = {n: name or f"Unnamed: {n}" for n, name in enumerate(header)}
    kept = [n for n in names if header[n] or rows[n].notna().any()]
    table.size, table.rows = len(rows), rows[kept].rename(columns=names)
