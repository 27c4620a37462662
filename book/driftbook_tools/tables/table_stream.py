"""A stream that knows the table that it came from. It needs no pandas."""

from driftbook.streams.moments import Rows
from driftbook.streams.stream import Stream
from driftbook_tools.tables.notes import Note


class TableStream(Stream):
    """A `Stream` that knows the table that it came from.

    Its `labels` and `summary` quote the table's cells, so they are for the screen. Nothing else
    does.
    """

    target: str
    """The target column's name."""
    features: tuple[str, ...]
    """The name of the column behind each feature. The intercept, which is last, has none."""
    categorical: tuple[str, ...] = ()
    """The columns whose features are categories, each 0 or 1 before it was standardised."""
    mean: float
    scale: float
    """The target is ``mean + scale * y``."""
    lines: Rows
    """Each row's line in the file, or its place in a DataFrame, counted from 1."""
    period: str = "task"
    """What one task is: hour, day, week, month, quarter or year, or else just "task"."""
    summary: str = ""
    """What was read: the rows, the first and last task, the dates' format, and any sorting."""
    notes: tuple[Note, ...]
    """What was dropped, merged or encoded. They name columns and lines, and quote no cell."""
    sha256: str
    """A hash of the numbers as read, their tasks and their split, however the file was saved."""
