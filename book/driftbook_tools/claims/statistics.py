"""How a Monte Carlo check is scored."""

import math

import numpy as np

from driftbook.model.validation import Array

LIMIT = 5.0  # standard errors


def corrected_score(score: Array, skewness: Array, runs: int) -> Array:
    """Apply Hall's (1992) transformation, which removes the effect of skewness on a t statistic.

    Losses are skewed to the right: a sample that misses the tail has a low mean and a low standard
    error too, and would raise false alarms.
    """
    bend = skewness / (3 * math.sqrt(runs))
    return score + bend * score**2 + bend**2 * score**3 / 3 + bend / 2


def score(samples: Array, exact: float, rounding: float) -> tuple[float, float, float]:
    """Return the mean, its standard error, and how many of those it lies from `exact`."""
    mean, spread = float(samples.mean()), float(samples.std(ddof=1))
    stderr = spread / math.sqrt(len(samples))
    scale = max(stderr, rounding)
    if mean == exact:
        return mean, stderr, 0.0
    if not (scale > 0 and math.isfinite(mean + spread)):
        return mean, stderr, math.inf
    skewness = np.mean(((samples - mean) / spread) ** 3) if spread else np.array(0.0)
    raw = np.clip((mean - exact) / scale, -1e6, 1e6)
    return mean, stderr, float(corrected_score(raw, np.asarray(skewness), len(samples)))
