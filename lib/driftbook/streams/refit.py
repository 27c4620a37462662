"""Fit afresh after each task, on the past alone, and score the fit on the task that comes next."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from driftbook.model.agents import Agent
from driftbook.model.validation import LARGEST, SMALLEST, Array, count, invalid, real
from driftbook.streams import estimators
from driftbook.streams.stream import Stream, require_stream
from driftbook.support.progress import progress_bar

PENALTIES = (0.1, 0, 0.001, 0.01, 1, 10)  # the first holds until a task has been scored
MAX_SIZE = 10**8  # tasks × features²: each task keeps a matrix
_MOMENTS: WeakKeyDictionary[Stream, tuple[Array, Array]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Refit:
    """Losses on each task but the first: half the mean squared error on all of its rows.

    Attributes
    ----------
    loss
        (tasks − 1,): that of the fit to the tasks before it.
    baseline
        The same for guessing the mean of all earlier rows.
    penalty
        The penalty of each fit, or None for an estimator of your own.
    """

    loss: Array
    baseline: Array
    penalty: Array | None


def _moments(stream: Stream) -> tuple[Array, Array]:
    """Return each task's mean and covariance of (x, y), which all policies share."""
    if stream not in _MOMENTS:
        means, covariances = [], []
        for rows in stream.all_rows:
            u = np.column_stack([stream.x[rows], stream.y[rows]])
            moved = u - u[0]  # so that a constant column has no variance at all
            shift = moved.mean(axis=0)
            moved -= shift
            means.append(u[0] + shift)
            covariances.append(moved.T @ moved / len(rows))
        _MOMENTS[stream] = np.array(means), np.array(covariances)
    return _MOMENTS[stream]


def _ridge(second: Array, spread: Array, penalties: Array) -> Array:
    """Return (θ, −1) at each penalty, from moments of (x, y) and each feature's spread."""
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    values, vectors = np.linalg.eigh(second[:-1, :-1] * scale * scale[:, None])
    seen = values > 1e-13 * values[-1]  # the rows say nothing of the other directions
    axes = vectors[:, seen].T * scale
    theta = axes @ second[:-1, -1] / (values[seen] + penalties[:, None]) @ axes
    return np.c_[theta, -np.ones(len(penalties))]


def _least_squares(stream: Stream, replay: Array, penalties: Array) -> Array:
    """Return the loss on each next task at each penalty, (tasks − 1, penalties)."""
    means, covariances = _moments(stream)
    steady = (covariances.diagonal(axis1=1, axis2=2) == 0) & (means == means[0]) & (means != 0)
    has_intercept = steady[:, :-1].cumprod(axis=0).sum(axis=1) > 0  # up to each task
    losses = []
    for k, row in enumerate(replay):
        used = slice(np.flatnonzero(row)[0], k + 1)
        # Means are measured from one task's, so a column far from zero costs no digits.
        weights, origin = row[used], means[row.argmax()]
        shift = weights @ (means[used] - origin)
        apart, centre = means[used] - origin - shift, origin + shift
        second = np.tensordot(weights, covariances[used], 1) + apart.T * weights @ apart
        spread = np.sqrt(second.diagonal())
        varies = spread > 1e-14 * np.abs(centre) + SMALLEST
        second *= np.outer(varies, varies)
        constant = np.flatnonzero((~varies & (centre != 0))[:-1])
        if not constant.size:
            second += np.outer(centre, centre)
        z, ahead = _ridge(second, (spread * varies)[:-1], penalties), means[k + 1]
        if has_intercept[k + 1]:
            ahead = ahead - origin - shift
        else:  # columns that were constant for this fit alone stand in for an intercept
            z[:, constant] = -(z @ centre)[:, None] / (constant.size * centre[constant])
        losses.append(np.vecdot(z @ covariances[k + 1], z).clip(0) + (z @ ahead) ** 2)
    return np.array(losses) / 2


def _estimated(stream: Stream, agent: Agent, replay: Array, estimator: Any) -> Array:
    """Return the estimator's loss on each next task."""
    if isinstance(estimator, type) or not all(hasattr(estimator, n) for n in ("fit", "predict")):
        raise invalid("estimator", estimator, "an object with fit and predict, such as Ridge()")
    if not (estimators.weights_keyword(estimator) or all(map(estimators.is_even, replay))):
        raise estimators.NoWeightsError(
            f"{agent} weighs tasks unequally, and the estimator's fit takes no sample_weight; "
            "it can run ITL, a Window or JTL"
        )
    tasks = progress_bar(f"Refitting for {agent}", range(len(replay)))
    return np.array([estimators.next_loss(stream, estimator, replay[k], k) for k in tasks])


def refit(
    stream: Stream, agent: Agent, *, penalty: float | None = None, estimator: Any = None
) -> Refit:
    """Return the losses of fitting afresh after each task, each scored on the next task.

    This is where the agent's SGD ends as N → ∞ and η → 0, so ITL and fine-tuning are one policy.
    After task k, least squares is fitted to all rows of tasks 1..k, held out or not. A row of task
    j has weight w_j/n_j, where w are the agent's replay weights, which sum to 1, and n_j counts the
    task's rows. No later row plays a part. The intercept is the stream's constant column, if any.
    Ages count the stream's periods, and a policy with no rows in its span takes the latest task.

    Parameters
    ----------
    penalty
        Ridge's ``alpha``, on features that are standardised by the rows of that fit. By default
        it is whichever of 0, 0.001, 0.01, 0.1, 1 and 10 has done best on the tasks already scored,
        and 0.1 at first. At 0, rows that leave the fit open give the least standardised weights.
    estimator
        Your own model, with ``fit(x, y)`` and ``predict(x)``. Each fit is of an unfitted copy, on
        the stream's ``raw_x`` and ``raw_y``: a table's own units, with no column of ones. Unequal
        weights are passed as ``sample_weight``, with a mean of 1. A model that takes none gets the
        plain rows, and cannot run a `Decay`. A classifier of two classes is scored on its
        probability. The losses are still in the units of ``stream.y``.
    """
    require_stream(stream, tasks=2)
    count("tasks × features²", stream.tasks * stream.dim**2, (1, MAX_SIZE))
    replay = stream.replay_matrix(agent, ahead=True)
    means, covariances = _moments(stream)
    levels, rows = means[:, -1] - means[0, -1], np.bincount(stream.task)
    so_far = (levels * rows).cumsum() / rows.cumsum()
    baseline = (covariances[1:, -1, -1] + (levels[1:] - so_far[:-1]) ** 2) / 2
    if estimator is not None:
        if penalty is not None:
            raise invalid("penalty", penalty, "left out with an estimator, which has its own")
        return Refit(_estimated(stream, agent, replay, estimator), baseline, None)
    penalties = np.array(PENALTIES if penalty is None else [real("penalty", penalty, 0, LARGEST)])
    losses = _least_squares(stream, replay, penalties)
    chosen = np.append(0, losses.cumsum(axis=0)[:-1].argmin(axis=1))
    return Refit(losses[np.arange(len(losses)), chosen], baseline, penalties[chosen])
