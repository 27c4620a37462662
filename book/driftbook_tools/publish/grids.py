"""Ranges for the figures' sweeps, which must suit any parameters."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from driftbook import theory
from driftbook.model.setting import Setting
from driftbook.model.validation import COUNT_LIMITS, Array


def whole_numbers(first: float, last: float, points: int) -> NDArray[np.int64]:
    """Return up to `points` whole numbers from `first` to `last`, evenly spaced in logarithm."""
    last = min(last, COUNT_LIMITS["steps"][1])
    return np.unique(np.geomspace(first, last, points).round().astype(np.int64))


def evenly(first: int, last: int, points: int) -> NDArray[np.int64]:
    """Return up to `points` whole numbers from `first` to `last`, evenly spaced."""
    return np.unique(np.linspace(first, last, points).round().astype(np.int64))


def longest_duration(setting: Setting, wins: Sequence[tuple[int, float]]) -> float:
    """Return a task duration well past every change of winner."""
    ends = [float(end) for span in wins for end in span if math.isfinite(end)]
    return max(2 * setting.steps, 10 * max(2, theory.small_step_duration(setting), *ends))


def margin(losses: ArrayLike) -> Array:
    """Return the share by which the lowest loss beats the next, along the last axis."""
    best, second = np.moveaxis(np.sort(losses)[..., :2], -1, 0)[[0, -1]]
    return np.divide(second - best, second, out=np.zeros_like(best, float), where=second != 0)
