"""Read a reader's file: within a size limit, and in whichever encoding it was saved."""

import re
from pathlib import Path

from driftbook.model.validation import ParameterError

MEGABYTE = 2**20
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]


def read_bytes(path: Path, what: str, limit: int) -> bytes:
    """Return the contents of a regular file of at most `limit` bytes."""
    try:
        if path.exists() and not path.is_file():
            raise ParameterError(f"{what} must be a regular file; got {str(path)!r}")
        size = path.stat().st_size
        with path.open("rb") as file:
            data = file.read(size if size <= limit else 0)
    except (OSError, ValueError) as error:
        if isinstance(error, ParameterError):
            raise
        cause = getattr(error, "strerror", None) or error
        raise ParameterError(f"{what} {str(path)!r} cannot be read: {cause}") from None
    if size > limit:
        raise ParameterError(f"{what} {str(path)!r} is over the limit of {limit // MEGABYTE:,} MB")
    return data


def decode(data: bytes) -> str:
    """Return text with plain line ends, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    from charset_normalizer import from_bytes  # which a browser lacks

    # Its own ranking is made for prose, and takes a UTF-8 minus among digits for Windows-1252.
    best = max(
        from_bytes(data, cp_isolation=_ENCODINGS, threshold=2, preemptive_behaviour=False),
        key=lambda match: (match.bom, match.encoding == "utf_8", match.encoding == "cp1252"),
        default=None,
    )
    if best is None or "\0" in str(best):
        raise ParameterError("it is not a text file in UTF-8, UTF-16 or Windows-1252")
    text = str(best).replace("\ufeff", "").rstrip("\x1a")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return re.sub(r"(?m)^```\w*$", "", text) if "```" in text else text  # pasted from Markdown
