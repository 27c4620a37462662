"""When standard errors can be trusted. The parameters alone decide, before anything is sampled."""

import math

from driftbook.exact.solver import expected
from driftbook.model.agents import Agent
from driftbook.model.setting import Setting

MIN_RUNS = 1000
MAX_EDGE_SHARE = 0.6


class Inconclusive(Exception):
    """The parameters alone show that standard errors would mislead, so nothing is sampled."""


def _step_moment(setting: Setting, order: int) -> float:
    """Return E(1 − ηλh)^order along the steepest direction, with h a batch's mean of x²/λ."""
    rate, total, moment = float(setting.rates.max()), 0.0, 1.0
    for n in range(order + 1):
        total += math.comb(order, n) * (-rate) ** n * moment
        moment *= 1 + 2 * n / setting.batch_size
    return total


def has_heavy_tails(setting: Setting) -> bool:
    """Whether the step size is so near the stability edge that rare runs carry the mean."""
    if setting.gradient == "population":
        return False  # its noise is additive, so the tails stay light up to the edge
    # The skewness of the loss is finite only while the sixth moment of the error contracts.
    near = setting.step_size > MAX_EDGE_SHARE * setting.max_step_size
    return near or _step_moment(setting, 6) > 1 + 1e-12


def require_light_tails(setting: Setting) -> None:
    """Raise `Inconclusive` near the stability edge."""
    if has_heavy_tails(setting):
        raise Inconclusive("too near the stability edge")


def require_reliable(setting: Setting, agent: Agent) -> None:
    """Raise it also if the last task's loss is mostly a long product of random factors.

    With little drift and label noise, what remains of the first error is close to log-normal.
    """
    require_light_tails(setting)
    if setting.gradient == "population" or agent.restarts:
        return
    remains = expected(setting.replace(noise_std=0, drift_cov=0), agent).error[-1]
    if remains > 0:
        share = math.log(remains) - math.log(expected(setting, agent).error[-1])
        growth = math.log(_step_moment(setting, 4) / _step_moment(setting, 2) ** 2)
        if 2 * share + (setting.tasks - 1) * setting.steps * growth > 1:
            raise Inconclusive("with so little drift and noise, rare runs carry the mean")
