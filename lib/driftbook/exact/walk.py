"""The geometry of the random walk for the built-in agents, with no table of task against task.

A replayed optimum of *age* a is a independent steps behind the current one. So each moment is a
running sum over ages, or a recursion over tasks.
"""

import numpy as np

from driftbook.exact.geometry import Ensemble, Offsets, accumulate
from driftbook.model.agents import Agent, Fading
from driftbook.model.setting import Setting
from driftbook.model.validation import Array


def _previous(rows: Array) -> Array:
    return np.concatenate([np.zeros_like(rows[:1]), rows[:-1]])


class Walk:
    """The moments of `Ensemble`, at a cost that is nearly linear in the number of tasks."""

    def __init__(self, setting: Setting, agent: Agent, fading: Fading) -> None:
        weights = fading(setting.tasks)[::-1, None, None]
        age = np.arange(float(setting.tasks))[:, None, None]
        k, total, aged = age + 1, weights.cumsum(axis=0), (weights * age).cumsum(axis=0)
        mean_age, squared_age = aged / total, (weights * age**2).cumsum(axis=0) / total
        # For two independent ages, E[lag²] = E min(a, a′) and the scatter is E|a − a′|/2.
        lag = (weights * (2 * aged - weights * age)).cumsum(axis=0) / total**2
        # The covariance of the target with the sum of θ*ᵏ − θ*ʲ over j ≤ k.
        lead = (k * age - (k + age) * mean_age + squared_age) / 2

        self._drift = drift = setting.spectrum.drift
        self.lag_squared: Array = lag * drift
        self.scatter: Array = (mean_age - lag) * drift
        self.past_squared: Array = (lag + 2 * lead / k - age / 2) * drift
        self._target_squared = (k - 2 * mean_age + lag) * drift
        self._k, self._total, self._lead, self._restarts = k, total, lead * drift, agent.restarts
        length = fading.length or setting.tasks
        self._rate = fading.rate if length > 1 else 0.0
        self._window = None
        if 1 < length < setting.tasks:  # after twice its length, all tasks look back on the same
            self._window = Ensemble(setting, agent, min(setting.tasks, 2 * length))

    def _jump_and_lag(self, carry: Array) -> tuple[Array, Array]:
        if self._window:
            jump, with_lag, _ = self._window.offsets(carry)
            rows = np.arange(len(self._k)).clip(max=len(jump) - 1)
            return jump[rows], with_lag[rows]
        # The target moves 1/total of the gap from its last place to the new optimum.
        moved = (_previous(self.lag_squared) + self._drift) / self._total
        faded = accumulate(self._rate * carry, _previous(self._total) * moved)
        with_lag = self._rate * faded / self._total
        return (moved + 2 * carry * _previous(with_lag)) / self._total, with_lag

    def offsets(self, carry: Array) -> Offsets:
        if self._restarts:  # the offset is minus the target
            ones = np.ones_like(carry)
            with_past_lag = self.scatter - self._lead / self._k
            return Offsets(self._target_squared * ones, self.scatter * ones, with_past_lag * ones)
        jump, with_lag = self._jump_and_lag(carry)
        lead = accumulate(carry, self._lead - _previous(self._lead))
        return Offsets(jump, with_lag, with_lag - lead / self._k)
