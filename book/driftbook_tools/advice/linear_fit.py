"""How much of the target a linear model explains at all, and whether that is too much."""

from dataclasses import dataclass

import numpy as np

from driftbook.model.validation import Array
from driftbook.streams.blocks import Rows
from driftbook.streams.stream import Stream

SUSPECT_ALONE, SUSPECT_TOGETHER = 0.95, 0.999  # shares of the target's variance


@dataclass(frozen=True)
class LinearFit:
    """Least squares on the training rows, judged on the scoring rows, with tasks weighed equally.

    Attributes
    ----------
    baseline
        The loss of predicting the training rows' mean, in the target's units.
    pooled, by_task
        The share of that loss which one fit to all tasks removes, and which a fit to each does.
    giveaways
        The features that all but determine the target, alone or together.
    """

    baseline: float
    pooled: float
    by_task: float
    giveaways: tuple[int, ...]


def _giveaways(x: Array, y: Array) -> tuple[int, ...]:
    varying = np.flatnonzero(np.ptp(x, axis=0) > 0)
    if not (varying.size and np.ptp(y)):
        return ()
    correlation = np.corrcoef(x[:, varying], y, rowvar=False)
    with_target = correlation[-1, :-1]
    weights = np.linalg.lstsq(correlation[:-1, :-1], with_target)[0]
    suspect = with_target**2 > SUSPECT_ALONE
    # With few rows a feature, any target is fitted well.
    if weights @ with_target > SUSPECT_TOGETHER and len(y) > 2 * varying.size:
        suspect |= np.abs(weights) > 0.05
    return tuple(varying[suspect].tolist())


def linear_fit(stream: Stream, scoring_rows: list[Rows], scale: float) -> LinearFit:
    """Fit the stream by least squares, and score the fits on these rows of each task."""
    x, y = stream.x[~stream.held_out], stream.y[~stream.held_out]
    mean, pooled, errors = y.mean(), np.linalg.lstsq(x, y)[0], []
    for training, rows in zip(stream.training_rows, scoring_rows, strict=True):
        own = np.linalg.lstsq(stream.x[training], stream.y[training])[0]
        guesses = mean, stream.x[rows] @ pooled, stream.x[rows] @ own
        errors.append([np.mean((guess - stream.y[rows]) ** 2) for guess in guesses])
    baseline, *left = np.mean(errors, axis=0).tolist()
    pooled_share, own_share = (1 - each / baseline if baseline else 0.0 for each in left)
    return LinearFit(baseline * scale**2 / 2, pooled_share, own_share, _giveaways(x, y))
