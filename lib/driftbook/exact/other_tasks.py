"""The exact loss at the end of each task, on every task.

Moving the optimum changes the loss through the mean iterate μ alone. That is a combination of the
origin and the optima with coefficients a that sum to one. So with H half their squared distances,
E(μ − θ*ʲ)² is 2 (aH)ⱼ plus a term that is the same for every j.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from driftbook.exact import series
from driftbook.exact.geometry import accumulate, half_distances
from driftbook.exact.solver import expected_curve
from driftbook.model.agents import Agent
from driftbook.model.setting import Setting
from driftbook.model.validation import Array, optima_array


def _directions(setting: Setting, optima: Array | None) -> Iterator[tuple[Array, Array]]:
    """Yield ηλ and λH for each eigenvector of Σx, or for each set of them that can be summed."""
    basis, curvature, drift, _ = setting.spectrum
    if optima is None:
        half = half_distances(setting.drift, setting.tasks)
        for rate in np.unique(setting.rates):
            yield rate, half * (curvature * drift)[setting.rates == rate].sum()
        return
    points = np.vstack([np.zeros(setting.dim), optima]) @ basis
    for rate, value, along in zip(setting.rates, curvature, points.T, strict=True):
        yield rate, value * (along[:, None] - along) ** 2 / 2


def expected_loss_matrix(setting: Setting, agent: Agent, optima: ArrayLike | None = None) -> Array:
    """Return the excess loss at the end of task k (the row) on task j (the column), for all j."""
    given = None if optima is None else optima_array(optima, setting.tasks, setting.dim)
    losses = expected_curve(setting, agent, [setting.steps], optima=given)
    weights, steps = agent.replay_matrix(setting.tasks), np.array(float(setting.steps))
    for rate, half in _directions(setting, given):
        kept = series.power(rate, steps)
        distances: Array = rate * series.power_sum(rate, steps) * weights @ half[1:, 1:]
        distances[: None if agent.restarts else 1] += kept * half[0, 1:]
        distances = accumulate(kept * (not agent.restarts), distances)
        losses = losses + (distances - distances.diagonal()[:, None])
    return losses.clip(0)
