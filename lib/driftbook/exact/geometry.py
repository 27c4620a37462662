"""What the solver needs to know of the optima: second moments, coordinate by coordinate.

On task k the agent heads for its *target* c, the mean of the optima that it replays. The *lag* is
c minus the current optimum, and the *past lag* is c minus the centroid of all optima so far. The
*offset* e is the mean iterate minus c, at the start of the task.

Each kind of geometry has `lag_squared`; `scatter`, the variance of the replayed optima;
`past_squared`, the mean of (c − θ*ʲ)² over all tasks so far; and `offsets`, the only moments that
depend on the step size and the task duration.

Arrays have axes (task, duration, coordinate), in the eigenbasis of Σx. Several given sequences of
optima add an axis after the task's.
"""

import itertools
from typing import NamedTuple

import numpy as np

from driftbook.model.agents import Agent, Fading
from driftbook.model.drift import Drift
from driftbook.model.setting import Setting
from driftbook.model.validation import Array


class Offsets(NamedTuple):
    """Moments of the offset e, given that `carry` times the last one survives a task."""

    jump: Array  # E[e²] − carry² E[last e²]
    with_lag: Array
    with_past_lag: Array


def accumulate(carry: Array, inputs: Array) -> Array:
    """Return x with x[k] = carry·x[k − 1] + inputs[k], starting from nothing."""
    totals = inputs * np.ones_like(carry)
    if totals[0].size > 256:  # for long rows, a Python loop is the quicker way
        for earlier, row in itertools.pairwise(totals):
            row += carry * earlier
        return totals
    reach = 1
    while reach < len(totals):  # each pass doubles how far back a total reaches
        totals[reach:] += carry * totals[:-reach]
        reach, carry = 2 * reach, carry * carry
    return totals


def _known_offsets(carry: Array, move: Array, lag: Array, past_lag: Array) -> Offsets:
    """Return the `Offsets` where the target's moves are known, and not random."""
    offset = accumulate(carry, -move)
    return Offsets(move * (-2 * offset - move), offset * lag, offset * past_lag)


def _running_mean(rows: Array) -> Array:
    return np.cumsum(rows, axis=0) / np.arange(1, len(rows) + 1)[:, None]


def _by_age(matrix: Array) -> Array:
    """Rearrange matrix[k, j] as result[k, k − j], for j ≤ k."""
    # Reverse the rows and pad them with zeros; then reading rows one shorter shears them.
    size = len(matrix)
    padded = np.zeros((size, 2 * size))
    padded[:, :size] = matrix[:, ::-1]
    return padded.ravel()[size - 1 : -1].reshape(size, -1)[:, :size].copy()


def half_distances(drift: Drift, tasks: int) -> Array:
    """Return H: half the mean squared distances between optima 0..K, in units of ΣΔ."""
    gram = np.zeros((tasks + 1, tasks + 1))
    gram[1:, 1:] = drift.gram(tasks)
    return (gram.diagonal()[:, None] + gram.diagonal()) / 2 - gram


def _replayed(agent: Agent, rows: Array) -> Array:
    """Return the mean of `rows` under each task's replay weights. Task 0 replays itself."""
    fading, tasks = agent.weights, len(rows) - 1
    if isinstance(fading, Fading) and fading.length in (None, 1):
        # A recursion costs K², not K³, which tells most in a browser, where NumPy has no BLAS.
        sums = accumulate(np.array(0.0 if fading.length else fading.rate), rows[1:])
        return np.vstack([rows[0], sums / fading(tasks)[::-1].cumsum()[:, None]])
    return np.vstack([rows[0], agent.replay_matrix(tasks) @ rows[1:]])


class Ensemble:
    """The geometry in expectation over all environments, for all the tasks or the first `tasks`."""

    def __init__(self, setting: Setting, agent: Agent, tasks: int | None = None) -> None:
        # Every vector here is a combination of optima whose coefficients a sum to zero, once the
        # origin counts as task 0. Then a G bᵀ = −a H bᵀ, with H half the mean squared distances.
        # Unlike G, H is small for neighbouring tasks, so late tasks lose no digits.
        half = half_distances(setting.drift, tasks or setting.tasks)
        optimum_target = _replayed(agent, half).T.copy()
        target_target = _replayed(agent, optimum_target)

        def with_moves(rows: Array) -> Array:
            """Covariances with the target's move: from the last target, or from the origin."""
            return (rows[:, :1] if agent.restarts else rows[:, :-1]) - rows[:, 1:]

        centroid_target = _running_mean(optimum_target[1:])
        self._lag = _by_age(with_moves(target_target[1:] - optimum_target[1:]))
        self._past_lag = _by_age(with_moves(target_target[1:] - centroid_target))
        earlier = target_target[:1] if agent.restarts else target_target[:-1]
        self._move = _by_age(with_moves(target_target[1:] - earlier))
        self._move[:, 1:] *= 2

        self._drift = setting.spectrum.drift
        spread = target_target.diagonal()[1:]
        self.scatter = self._scaled(spread)
        self.lag_squared = self._scaled(2 * optimum_target.diagonal()[1:] - spread)
        self.past_squared = self._scaled(2 * centroid_target.diagonal(1) - spread)

    def _scaled(self, per_task: Array) -> Array:
        return per_task[:, None, None] * self._drift

    def offsets(self, carry: Array) -> Offsets:
        # The offset is minus the sum of the target's moves, each faded by carry**age.
        tasks = len(self._lag)
        faded = np.empty((tasks, *carry.shape))
        faded[0], faded[1:] = self._drift, carry
        np.cumprod(faded, axis=0, out=faded)
        faded[abs(faded) < 1e-200] = 0  # denormal numbers would slow the products down
        move, lag, past_lag = (
            (table @ faded.reshape(tasks, -1)).reshape(faded.shape)
            for table in (self._move, self._lag, self._past_lag)
        )
        return Offsets(move, -lag, -past_lag)


class Mixtures:
    """The moments of `Ensemble`, where the optima are `mixtures` of a few fixed random vectors.

    Those are independent, so each adds the moments of its own column of coefficients.
    """

    def __init__(self, setting: Setting, agent: Agent, fading: Fading, mixtures: Array) -> None:
        by_age = fading(setting.tasks)[::-1]

        def replayed(rows: Array) -> Array:
            sums = [np.convolve(column, np.trim_zeros(by_age))[: len(rows)] for column in rows.T]
            return np.transpose(sums) / by_age.cumsum()[:, None]

        optima = mixtures - mixtures[0]  # so that a slow drift loses no digits
        target, centroid = replayed(optima), _running_mean(optima)
        self._lag, self._past_lag = target - optima, target - centroid
        self._move = target + mixtures[0]
        if not agent.restarts:
            self._move[1:] = np.diff(target, axis=0)
        self._drift = setting.spectrum.drift
        self.lag_squared = self._scaled(self._lag**2)
        self.scatter = self._scaled((replayed(optima**2) - target**2).clip(0))
        spread = (_running_mean(optima**2) - centroid**2).clip(0)
        self.past_squared = self._scaled(self._past_lag**2 + spread)

    def _scaled(self, moments: Array) -> Array:
        return moments.sum(axis=1)[:, None, None] * self._drift

    def offsets(self, carry: Array) -> Offsets:
        by_column = (each[..., None, None] for each in (self._move, self._lag, self._past_lag))
        moments = _known_offsets(carry, *by_column)
        return Offsets(*(each.sum(axis=1) * self._drift for each in moments))


class GivenOptima:
    """The geometry of given optima, of shape (tasks, dim) or (sequences, tasks, dim)."""

    def __init__(self, setting: Setting, agent: Agent, optima: Array) -> None:
        optima, basis = np.moveaxis(optima, -2, 0), setting.spectrum.basis
        weights = agent.replay_matrix(setting.tasks)
        rotated = ((optima - optima[0]) @ basis).reshape(setting.tasks, -1)
        lag, past_lag, scatter, past = moments = np.empty((4, *rotated.shape))
        for k in range(setting.tasks):
            # Measured from the current optimum, so that a far-off sequence loses no digits.
            relative = rotated[: k + 1] - rotated[k]
            lag[k] = weights[k, : k + 1] @ relative
            squares = (relative - lag[k]) ** 2
            scatter[k], past[k] = weights[k, : k + 1] @ squares, squares.mean(axis=0)
            past_lag[k] = lag[k] - relative.mean(axis=0)
        move = (optima @ basis).reshape(lag.shape) + lag
        if not agent.restarts:
            move[1:] = np.diff(rotated, axis=0) + np.diff(lag, axis=0)
        shape = (*optima.shape[:-1], 1, setting.dim)
        self._lag, self._past_lag, self.scatter, self.past_squared = moments.reshape(4, *shape)
        self._move = move.reshape(shape)
        self.lag_squared: Array = self._lag**2

    def offsets(self, carry: Array) -> Offsets:
        return _known_offsets(carry, self._move, self._lag, self._past_lag)
