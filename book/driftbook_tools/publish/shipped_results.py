"""Results that come with the book, because the data that they were made from cannot."""

from typing import Any

import numpy as np

from driftbook_tools import sources

LAW = "book/data/law.csv"


def law_on_streams() -> Any:
    """Return what book/data/law.py found: an array with a row for each stream, and named fields."""
    return np.genfromtxt(sources.ROOT / LAW, None, delimiter=",", names=True, encoding="utf-8")
