"""Tell a table's rows from its titles, its header and its comments."""

import re
from collections import Counter
from collections.abc import Collection

from driftbook.model.validation import ParameterError
from driftbook_tools.tables.cells import (
    MISSING,
    SPREADSHEET_ERROR,
    Table,
    counted,
    decimal_mark,
    fold,
)
from driftbook_tools.tables.dates import DATE
from driftbook_tools.tables.notes import Kind, Note

Head = dict[int, list[str]]  # the first rows that hold anything, by their lines
HEAD = 1000  # lines, which are enough to show the layout
HASH = re.compile(rf"\s*(?!{SPREADSHEET_ERROR})#")
_FIGURE = re.compile(r"\W*\d")
WORD = re.compile(r"[^\W\d]{3}")
# The name of a column that only numbers the rows, once folded.
INDEX_NAME = re.compile(r"|#|-|id|row|index|level \d|unnamed: [\d.]+")


def is_label(cell: str) -> bool:
    """Whether a cell is words, and not a number, a missing one or a mistyped one."""
    mistyped = re.match(r"[+-]?[.,]?[0-9]", cell) and not WORD.search(cell)
    return not (mistyped or MISSING.fullmatch(cell))


def is_task_index(name: str) -> bool:
    """Whether a column of this name may number the tasks in a table of optima."""
    name = fold(name).lstrip("# ")
    return bool(INDEX_NAME.fullmatch(name)) or name in ("task", "tasks", "task id", "k")


def counts_up(cells: list[str]) -> bool:
    """Whether the cells are 0, 1, 2, … or 1, 2, 3, …."""
    return any(cells == [str(start + n) for n in range(len(cells))] for start in (0, 1))


def find_comments(head: Head, hashed: Head) -> Head:
    """Return the `hashed` lines, but for rows whose first cell is a label such as #12."""
    if not hashed:
        return hashed
    rows = {line: row for line, row in head.items() if any(map(_FIGURE.match, row[1:]))}
    firsts = {row[0] for line, row in rows.items() if line not in hashed}
    labels = [c for c in firsts if (is_label(c) or MISSING.fullmatch(c)) and not DATE.search(c)]
    if not rows or len(labels) < len(firsts) / 2:
        return hashed
    width = Counter(map(len, rows.values())).most_common(1)[0][0]

    def is_row(label: str, *rest: str) -> bool:
        struck_out = label[1:] in firsts or (firsts and label[1:2] in ("", " "))
        return len(rest) + 1 == width and any(map(_FIGURE.match, rest)) and not struck_out

    return {line: row for line, row in hashed.items() if not is_row(*row)}


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def _count_headings(rows: list[list[str]]) -> int:
    """Return how many rows of titles and names come before the numbers."""
    margin = min((next(i for i, cell in enumerate(row) if cell) for row in rows), default=0)
    rows, count = [row[margin:] for row in rows], 0
    numeric = {i for row in rows for i, cell in enumerate(row) if cell and not is_label(cell)}
    for index, row in enumerate(rows):
        labels = {i for i, cell in enumerate(row) if is_label(cell)}
        only_labels = all(i in labels or cell in ("", "-") for i, cell in enumerate(row))
        below_header = count and len(rows[count - 1]) >= len(rows[-1]) > 1
        in_words = 0 in labels and WORD.search(row[0])
        if only_labels:  # "spring,-,-" below a header is a task that lacks its numbers
            is_heading = bool(labels & numeric if below_header else labels)
        elif in_words:  # "Optima, 2026" is a title if it has another width, or a header follows
            is_heading = count == index and len(row) != len(rows[-1]) and not below_header
        else:  # pandas numbers the columns that have no names
            is_heading = not row[0] and counts_up(row[1:])
        if is_heading:
            count = index + 1
        elif count or not in_words:
            break
    return count


def _above_numbers(head: Head, comments: Head, table: Table) -> int:
    """Set the header of a table whose names are not known, and return the last line above it."""
    rows = {line: _trimmed(row) for line, row in head.items()}
    count = _count_headings(list(rows.values()))
    headings, body = list(rows)[:count], list(rows)[count:]
    if not body:
        raise ParameterError("it has 0 rows of numbers")
    width = len(rows[body[0]])
    named = [line for line in headings if len(rows[line]) == width == len(rows[headings[-1]])]
    if named:
        line = max(reversed(named), key=lambda line: is_task_index(rows[line][0]))
        table.header = rows[line]
        if len(named) > 1:
            table.notes.append(
                Note(f"Took lines {named[0]} to {named[-1]} for headings: no numbers.", Kind.LAYOUT)
            )
    elif headings:
        table.header = rows[headings[-1]]
        if width < len(table.header) > len(head[body[0]]):
            table.header = []  # a title, since the rows have no empty cells below it
    if not named and (above := [row for line, row in comments.items() if line < body[0]]):
        names = re.split(r"[,;|\s]+", " ".join(above[-1]).strip("# "))  # where NumPy puts them
        numbered = counts_up([rows[line][0] for line in body])
        if len(names) == width and numbered and is_task_index(names[0]):
            table.header = names
    return body[0] - 1


def find_header(head: Head, comments: Head, names: Collection[str], table: Table) -> int:
    """Set a table's header, and return the last line above its rows.

    The header is the row or comment with most of the folded `names`, or else tops the numbers.
    """
    candidates = []
    for line, row in sorted((head | comments).items())[:HEAD]:
        has_own_cell = (row[0], table.delimiter) == ("#", " ")
        bare = row[1:] if has_own_cell else [row[0].lstrip("# "), *row[1:]]
        candidates += [(line, bare), (line, row)]
    head = {line: row for line, row in head.items() if any(row) and line not in comments}
    found = [len({*map(fold, row)} & {*names}) for _, row in candidates]
    if any(found):
        above, table.header = candidates[found.index(max(found))]
        if titles := sum(line < above for line in head | comments):
            table.notes.append(
                Note(f"Left out {counted(titles, 'line')} above the header.", Kind.LAYOUT)
            )
    else:
        above = _above_numbers(head, comments, table)
    body = [_trimmed(row) for line, row in head.items() if line > above]
    if not body:
        raise ParameterError("it has 0 rows of numbers")

    if below := [line for line in comments if line > above and names]:
        count = counted(len(below), "line")
        table.notes.append(
            Note(f"Left out {count} for starting with # (from line {min(below)}).", Kind.ROWS)
        )

    first, named = [row[0] for row in body], len(table.header)
    are_row_names = counts_up(first) and named > 1
    if any(found):
        are_row_names = len({*first}) == len(first) and not decimal_mark(first)
    if are_row_names and all(len(row) == named + 1 for row in body):
        table.header = ["", *table.header]  # R gives its row names no heading
    return above
