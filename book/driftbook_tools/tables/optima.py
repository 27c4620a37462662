"""Read a reader's own sequence of optima, one row a task, from a table or a `.npy` file."""

import hashlib
import io
import logging
from pathlib import Path
from tokenize import TokenError

import numpy as np

from driftbook.model.validation import COUNT_LIMITS, Array, ParameterError, finite_array
from driftbook_tools.files import MEGABYTE, read_bytes

MAX_BYTES = 16 * MEGABYTE
_MAX_TASKS, _MAX_DIM = COUNT_LIMITS["tasks"][1], COUNT_LIMITS["dim"][1]


def digest(optima: Array) -> str:
    """Return the SHA-256 of the numbers, which is the same however the file was saved."""
    return hashlib.sha256(f"{optima.shape}".encode() + optima.astype("<f8").tobytes()).hexdigest()


def _require_size(tasks: int, dim: int) -> None:
    if not (1 <= tasks <= _MAX_TASKS and 1 <= dim <= _MAX_DIM):
        allowed = f"1 to {_MAX_TASKS:,} rows of 1 to {_MAX_DIM:,} numbers"
        raise ParameterError(f"it must hold {allowed}; got {tasks:,} rows of {dim:,}")


def _from_npy(data: bytes) -> Array:
    stream, npy = io.BytesIO(data), np.lib.format
    old = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
    if dtype.kind not in "iuf" or len(shape) not in (1, 2):
        allowed = "real numbers in one or two dimensions (pickled objects are never loaded)"
        raise ParameterError(f"it must hold {allowed}; got {dtype} of shape {shape}")
    _require_size(*(*shape, 1)[:2])
    return np.load(io.BytesIO(data), allow_pickle=False).reshape(shape[0], -1)


def _from_table(data: bytes, dim: int | None) -> Array:
    # Here, since pandas is slow to import and most commands are given no table.
    from driftbook_tools.tables.coordinates import coordinates
    from driftbook_tools.tables.table import read_table

    is_workbook = b"[Content_Types].xml" in data  # whose cells are wrapped in far more text
    table = read_table(data, 64 * MAX_BYTES if is_workbook else MAX_BYTES, (), None, dim or 0)
    if len(table.rows) > _MAX_TASKS:
        raise ParameterError(f"it has more than the limit of {_MAX_TASKS:,} rows")
    optima = coordinates(table, dim)
    _require_size(*optima.shape)
    for note in table.notes:
        logging.getLogger("driftbook").warning("In the optima file: %s", note)
    return optima


def read_optima(path: Path, dim: int | None = None) -> Array:
    """Return the optima, of shape (tasks, dim). A known `dim` settles what a comma means."""
    data = read_bytes(path, "the optima file", MAX_BYTES)
    try:
        is_npy = data.startswith(b"\x93NUMPY") or path.suffix.lower() == ".npy"
        table = _from_npy(data) if is_npy else _from_table(data, dim)
        return np.ascontiguousarray(finite_array("its table", table, "real numbers"))
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise ParameterError(f"the optima file {str(path)!r}: {error}") from None
