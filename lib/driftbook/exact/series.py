"""Geometric sums in the ratio 1 − rate, for 0 < rate < 2, without cancellation.

Each takes the rate, not the ratio: forming 1 − rate would round a small step size away.
"""

import numpy as np
from numpy.typing import NDArray

from driftbook.model.validation import Array


def _log_magnitude(rate: Array, n: Array) -> tuple[Array, NDArray[np.bool_] | None]:
    """Return log |1 − rate|ⁿ, and where (1 − rate)ⁿ is negative if it can be."""
    if np.max(rate) < 1:
        return n * np.log1p(-rate), None
    with np.errstate(divide="ignore"):
        log_ratio = np.log1p(-np.minimum(rate, 2 - rate))
    # A finite stand-in for log 0 keeps 0⁰ = 1.
    return n * np.maximum(log_ratio, -1e4), (rate > 1) & (n % 2 == 1)


def power(rate: Array, n: Array) -> Array:
    """Return (1 − rate)ⁿ."""
    log, negative = _log_magnitude(rate, n)
    return np.exp(log) if negative is None else np.where(negative, -1, 1) * np.exp(log)


def power_sum(rate: Array, n: Array) -> Array:
    """Return the sum of (1 − rate)ᵗ over t = 0..n − 1."""
    log, negative = _log_magnitude(rate, n)
    lost = -np.expm1(log)
    return (lost if negative is None else np.where(negative, 2 - lost, lost)) / rate


def nested_power_sum(rate: Array, n: Array) -> Array:
    """Return the sum of ``power_sum(rate, t)`` over t = 0..n − 1."""
    closed = (n - power_sum(rate, n)) / rate
    # The closed form cancels when n·rate is small, where the binomial series converges fast.
    small = (n * rate < 0.01) | (n < 2)
    if not small.any():
        return closed
    term = total = small * n * (n - 1) / 2
    for order in range(2, 9):
        term = -term * rate * (n - order) / (order + 1)
        total = total + term
    return np.where(small, total, closed)
