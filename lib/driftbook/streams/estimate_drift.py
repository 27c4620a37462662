"""Measure how far a stream's optimum moves, beside the noise of one task's fit."""

import math
from dataclasses import dataclass

import numpy as np

from driftbook.model.validation import Array, ParameterError
from driftbook.streams.moments import Rows, second_moments
from driftbook.streams.stream import Stream, require_stream

LAGS = 4  # only near tasks are compared, since few streams are a walk for long
RIDGE = 0.001  # on standardised features; it settles what a task's rows leave open
THIN = 0.1  # the noise of a task with this share of the usual rows would drown the rest


@dataclass(frozen=True)
class DriftEstimate:
    """A stream seen as a random walk through noise. Sizes are mean squared changes in prediction.

    Attributes
    ----------
    drift
        T: how far the optimum moves in one period, which is one task where there are no gaps.
    noise
        V: how far the fit to one task alone lies from that task's optimum.
    decay
        The rate of the best `Decay` for that walk: 0 is the last task alone, and 1 is everything.
    tasks
        How many tasks had rows enough to be used.
    """

    drift: float
    noise: float
    decay: float
    tasks: int


def muth_rate(drift: float, noise: float) -> float:
    """Return r = 1 + ρ/2 − √(ρ + ρ²/4) for ρ = drift/noise, in a form that loses no digits."""
    if not drift:
        return 1.0
    return 2 * noise / (2 * noise + drift + math.sqrt(drift) * math.sqrt(drift + 4 * noise))


def _standardised(x: Array) -> Array:
    """Return features that make the same predictions, centred if a constant column allows it."""
    constant = (x == x[0]).all(axis=0)
    if x[0, constant].any():
        x = np.where(constant, x, x - x.mean(axis=0))
    size = np.sqrt(np.mean(x**2, axis=0))
    return x / np.where(size > 0, size, 1)


def _fits(stream: Stream, used: list[Rows]) -> tuple[Array, Array]:
    """Return the fit to each used task, less the fit to all, and the tasks' mean of x xᵀ."""
    x = _standardised(stream.x)
    # The ridge then pulls towards the pooled fit, so a target far from zero is not shrunk.
    y = stream.y - x @ np.linalg.lstsq(x, stream.y)[0]
    if np.abs(y).max() <= 1e-13 * np.abs(stream.y).max():
        y[:] = 0  # one model fits every row, and rounding is no drift
    moments = second_moments(x, y, used)
    second, pull = moments[:, :-1, :-1], moments[:, :-1, -1:]
    return np.linalg.solve(second + RIDGE * np.eye(stream.dim), pull)[..., 0], second.mean(axis=0)


def estimate_drift(stream: Stream) -> DriftEstimate:
    """Return a stream's drift and noise, and the best rate of decay that follows from them.

    Each task is fitted alone, on all of its rows. On a random walk, two fits that are l periods
    apart differ by lT + 2V in mean square. So a line through the means for tasks 1 to 4 apart has
    the drift T as its slope, and twice the noise V as its intercept; a negative one counts as 0.
    Few tasks give a rough line, and a trend or a season is not a walk.

    A task is left out, as a gap, if it has at most dim + 1 rows or under a tenth of the median
    task's. `ParameterError` is raised unless three tasks remain.
    """
    tasks = require_stream(stream).all_rows
    least = max(stream.dim + 2, math.ceil(THIN * np.median([len(rows) for rows in tasks])))
    used = [k for k, rows in enumerate(tasks) if len(rows) >= least]
    if len(used) < 3:
        raise ParameterError(
            f"to tell drift from noise takes three tasks of {least:,} rows or more, each fitted "
            f"alone; this stream has {len(used)}"
        )
    fits, metric = _fits(stream, [tasks[k] for k in used])
    periods = stream.periods[used]
    gaps, distances = [], []
    for lag in range(1, min(LAGS + 1, len(used))):
        moves = fits[lag:] - fits[:-lag]
        gaps.append(np.mean(periods[lag:] - periods[:-lag]))
        distances.append(np.vecdot(moves @ metric, moves).mean())
    slope, intercept = np.polyfit(gaps, distances, 1)
    drift, noise = max(0.0, float(slope)), max(0.0, float(intercept) / 2)
    spacing = float(np.median(np.diff(periods)))  # the law is per task, and a Decay per period
    return DriftEstimate(
        drift, noise, muth_rate(spacing * drift, noise) ** (1 / spacing), len(used)
    )
