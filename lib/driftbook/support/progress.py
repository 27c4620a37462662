"""A progress bar that appears only for long work, and only where someone can see it."""

import sys
import threading
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


class _Bar(tqdm):  # type: ignore[type-arg]  # only its stubs are generic
    """A browser has neither the thread that tqdm would start, nor its lock across processes."""

    monitor_interval = 0


_Bar.set_lock(threading.RLock())


def progress_bar(label: str, items: Iterable[Any] | None = None, **options: Any) -> "tqdm[Any]":
    """Return a bar over `items`, or up to a ``total``; ``TQDM_DISABLE=1`` turns it off."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    options |= {} if watched else {"disable": True}
    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    return _Bar(items, label, delay=1, miniters=1, leave=False, bar_format=layout, **options)
