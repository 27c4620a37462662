"""Bisection, in place of a dependency on SciPy for one function."""

from collections.abc import Callable


def crossing(excess: Callable[[float], float], high: float) -> float:
    """Return where `excess` stops being positive, between 0 and `high`; 0 if it never is."""
    low = 0.0
    for _ in range(80):
        middle = (low + high) / 2
        low, high = (middle, high) if excess(middle) > 0 else (low, middle)
    return high if low else 0.0
