"""A progress bar that appears only for long work, and only where someone can see it."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(total: float, label: str) -> "tqdm[Any]":
    """Return a bar for a terminal or a notebook; ``TQDM_DISABLE=1`` turns it off."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    options: dict[str, Any] = {} if watched else {"disable": True}
    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    return tqdm(total=total, desc=label, delay=1, leave=False, bar_format=layout, **options)
