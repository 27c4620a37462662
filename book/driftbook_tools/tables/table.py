"""Bring a table to plain cells, from a CSV, an .xlsx or Parquet file, or a DataFrame."""

import importlib
import io
import itertools
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Collection
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from driftbook.model.validation import ParameterError
from driftbook_tools.files import MEGABYTE
from driftbook_tools.tables.cells import Column, Table, decimal_mark, require_size
from driftbook_tools.tables.delimited import read_delimited, text_lines
from driftbook_tools.tables.layout import HASH, HEAD, find_comments, find_header
from driftbook_tools.values import tidy

_COMPRESSIONS = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY": "bz2", rb"\xfd7zXZ": "lzma"}


def _plain_cell(cell: Any) -> Any:
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return np.nan
    return float(cell) if isinstance(cell, Real | Decimal | np.bool_) else str(cell)


def _plain(column: Column) -> Column:
    """Return a column in one of the few types of a `Table`, whichever library held it."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return column
    if column.dtype.kind == "M":
        return pd.Series(pd.DatetimeIndex(column).tz_localize(None), column.index)
    if column.dtype.kind == "m":
        return pd.Series(pd.TimedeltaIndex(column).total_seconds(), column.index)
    if column.dtype.kind in "biuf":
        return pd.Series(column.to_numpy(float, na_value=np.nan), column.index)
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.Series(pd.PeriodIndex(column).to_timestamp(), column.index)
    cells = [_plain_cell(cell) for cell in column.to_numpy(object)]
    return pd.Series(cells, column.index, object if str in map(type, cells) else float)


def from_frame(frame: pd.DataFrame) -> Table:
    """Return a DataFrame as a table. An index that has a name, or holds dates, becomes a column."""
    require_size(*frame.shape)
    if frame.empty:
        raise ParameterError("it has 0 rows of numbers")
    names = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if names or (frame.index.dtype.kind == "M" and frame.index.name is None):
        frame = frame.reset_index(names or None, allow_duplicates=True)
    columns = (column for _, column in frame.set_axis(range(1, len(frame) + 1)).items())
    rows = pd.DataFrame(dict(enumerate(map(_plain, columns))))
    return Table([str(name) for name in frame.columns], rows, is_typed=True)


def _from_parquet(data: bytes) -> Table:
    from pyarrow.parquet import read_metadata  # type: ignore[import-untyped]

    size = read_metadata(io.BytesIO(data))
    require_size(size.num_rows, size.num_columns)
    return from_frame(pd.read_parquet(io.BytesIO(data)))


def _from_workbook(
    archive: zipfile.ZipFile, data: bytes, names: Collection[str], name: str | None
) -> Table:
    """Return a workbook's first sheet. Only the cells that hold something take memory."""
    import openpyxl  # type: ignore[import-untyped]

    columns: dict[int, dict[int, Any]] = defaultdict(dict)
    with warnings.catch_warnings(action="ignore"):  # of styles and the like that it cannot keep
        sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
        sheets = [s for s in sheets if (s.title == name if name else s.sheet_state == "visible")]
        if not sheets:
            raise ParameterError(f"it has no sheet {name!r}")
        sheets[0].reset_dimensions()
        for line, row in enumerate(sheets[0].iter_rows(values_only=True), 1):
            for place in [n for n, cell in enumerate(row) if cell is not None and cell != ""]:
                columns[place][line] = row[place]
            require_size(line, len(columns))
    lines = sorted({line for cells in columns.values() for line in cells})
    # openpyxl tells of merged cells only after making an object of every cell in their ranges.
    sheet = archive.read(sheets[0]._worksheet_path)
    for merged in re.findall(rb"""mergeCell ref=["']([A-Z\d:]+)""", sheet):
        left, top, right, bottom = openpyxl.utils.range_boundaries(merged.decode())
        if (cell := columns.get(left - 1, {}).get(top)) is not None:
            below = lines[slice(*np.searchsorted(lines, [top, bottom + 1]))]
            # Words that are merged across a row are a title or a remark, and no column's value.
            for place in columns.keys() & range(left - 1, left if type(cell) is str else right):
                columns[place].update(dict.fromkeys(below, cell))

    ordered = [columns[place] for place in sorted(columns)]
    hashed = [n for n, cell in ordered[0].items() if HASH.match(str(cell))] if ordered else []
    head, marked = (
        {n: [tidy(str(cells.get(n, ""))) for cells in ordered] for n in chosen}
        for chosen in (lines[:HEAD], hashed)
    )
    table = Table(notes=[f"Read the first of {len(sheets)} sheets."] * (len(sheets) > 1))
    comments = find_comments(head, marked)
    above = find_header(head, comments, names, table)
    index = [line for line in lines if line > above and line not in comments]
    body = [pd.Series([cells.get(line) for line in index], index, object) for cells in ordered]
    table.rows = pd.DataFrame(dict(enumerate(map(_plain, body))))
    first = itertools.chain.from_iterable(cells[:HEAD] for cells in body)
    table.decimal = decimal_mark(cell for cell in first if type(cell) is str)
    return table


def _require_unpacked(size: int, limit: int) -> None:
    if size > limit:
        raise ParameterError(f"it unpacks past the limit of {limit // MEGABYTE:,} MB")


def read_table(
    data: bytes,
    limit: int,
    names: Collection[str] = (),
    labels: Collection[str] = (),
    one_column: bool = False,
    sheet: str | None = None,
) -> Table:
    """Return the table in a file's contents, which may unpack to `limit` bytes.

    Its header holds some of the folded `names`. The columns named in `labels` stay as typed.
    """
    try:
        if data.startswith(b"PAR1"):
            return _from_parquet(data)
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            raise ParameterError("it is an .xls or a locked workbook; save it as .xlsx or CSV")
        if data.startswith(b"PK") and zipfile.is_zipfile(io.BytesIO(data)):
            archive = zipfile.ZipFile(io.BytesIO(data))
            _require_unpacked(sum(part.file_size for part in archive.infolist()), limit)
            if "[Content_Types].xml" in archive.namelist():
                return _from_workbook(archive, data, names, sheet)
            files = [name for name in archive.namelist() if not re.search("/$|^__MACOSX/", name)]
            if len(files) != 1:
                raise ParameterError(f"it is an archive of {len(files):,} files; unpack the table")
            return read_delimited(text_lines(archive.read(files[0])), names, labels, one_column)
        for start, module in _COMPRESSIONS.items():
            if re.match(start, data):
                data = importlib.import_module(module).open(io.BytesIO(data)).read(limit + 1)
                _require_unpacked(len(data), limit)
        lines, data = text_lines(data), b""  # a large file's bytes are let go
        return read_delimited(lines, names, labels, one_column)
    except ImportError:
        raise ParameterError("Parquet needs pyarrow, and .xlsx openpyxl: pip install it") from None
    except ParameterError:
        raise
    except Exception as error:  # each format's parser has errors of its own
        raise ParameterError(f"it cannot be read as a table: {error}".strip()) from None
