"""The expected loss of least squares, fitted afresh to the rows that an agent remembers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from driftbook.exact.geometry import half_distances
from driftbook.model.agents import Agent, Fading, require_agent
from driftbook.model.drift import RandomWalk
from driftbook.model.setting import Setting, require_setting
from driftbook.model.validation import Array, count


@dataclass(frozen=True)
class RefitError:
    """The expected excess loss of the refit after each task; infinite where its rows are too few.

    Attributes
    ----------
    current
        (tasks,): on that task. It is the sum of `lag`, `scatter` and `noise`.
    next
        (tasks − 1,): on the task that follows.
    lag
        The part due to aiming at a mean of old optima.
    scatter
        The part due to the rows' coming from tasks that disagree.
    noise
        The part due to the label noise.
    is_exact
        Whether the weights are equal. If not, all of these are right only to first order in 1/n.
    """

    current: Array
    next: Array
    lag: Array
    scatter: Array
    noise: Array
    is_exact: bool


class _Sizes(NamedTuple):
    """Mean squared distances by task, in steps of the drift; (2, tasks) is current, then next.

    The target c is the mean of the optima under the weights w. The variance of a fit goes with w²,
    so the last two are means under those.
    """

    is_even: bool
    tasks: Array  # 1/Σw²: the number of equally weighted tasks that would average noise as well
    lag: Array  # (2, tasks): from c to the scored optimum
    scatter: Array  # from c to the remembered optima
    reach: Array  # (2, tasks): from the scored optimum to the remembered ones


def _on_the_walk(tasks: int, fading: Fading) -> _Sizes:
    """Optima whose ages differ by a are a steps apart, so all is a running sum over ages."""
    weights, age = fading(tasks)[::-1], np.arange(float(tasks))
    squares = weights**2
    total, total_square = weights.cumsum(), squares.cumsum()
    behind, behind_square = (each.cumsum() - each for each in (total, total_square))
    spread = (weights * behind).cumsum() / total**2
    lag = (weights * age).cumsum() / total - spread
    apart = (squares * behind + weights * behind_square).cumsum() / (total * total_square)
    reach, ahead = (squares * age).cumsum() / total_square, np.array([[0], [1]])
    is_even = bool(((weights == 0) | (weights == 1)).all())
    return _Sizes(is_even, total**2 / total_square, lag + ahead, apart - spread, reach + ahead)


def _under_any_drift(setting: Setting, agent: Agent) -> _Sizes:
    weights = agent.replay_matrix(setting.tasks)
    is_even = bool(((weights == 0) | (weights == weights.max(axis=1, keepdims=True))).all())
    weights[weights < 1e-100] = 0  # denormal numbers would slow the product down
    apart = 2 * half_distances(setting.drift, setting.tasks)[1:, 1:]
    from_target = weights @ apart
    from_target -= np.vecdot(weights, from_target)[:, None] / 2
    squares = weights**2
    tasks, now = 1 / squares.sum(axis=1), np.arange(setting.tasks)
    scored = np.array([now, (now + 1).clip(max=now[-1])])
    scatter, reach = np.vecdot(squares, from_target), np.vecdot(squares, apart[scored])
    return _Sizes(is_even, tasks, from_target[now, scored], tasks * scatter, tasks * reach)


def refit_error(setting: Setting, agent: Agent, rows: int) -> RefitError:
    """Return the expected excess loss of ``refit(stream, agent, penalty=0)`` on n `rows` a task.

    The expectation is over the streams of `sample_stream`; the loss of `refit` is `next` + σ²/2.
    Nothing of SGD plays a part, and of the covariances only Tr ΣxΣΔ does.

    With equal weights on L tasks (the last task, a `Window`, everything) the fit has ν = nL rows,
    and the result is exact. It is infinite for ν ≤ d + 1, where the fit is not unique or its loss
    has no mean. Other weights, such as a `Decay`'s, count as ν = n/Σw² rows, and the result is
    right only to first order in 1/n: good for ν far above d, and rough as ν nears it.
    """
    require_setting(setting, "refit")
    fading, rows, d = require_agent(agent).weights, count("rows", rows), setting.dim
    if isinstance(fading, Fading) and setting.drift == RandomWalk():
        sizes = _on_the_walk(setting.tasks, fading)
    else:
        sizes = _under_any_drift(setting, agent)
    step = float(setting.spectrum.curvature @ setting.spectrum.drift)
    nu = rows * sizes.tasks
    enough = nu > (d + 1) * (1 + 1e-12)
    nu = np.where(enough, nu, d + 2)
    lag = sizes.lag
    if not sizes.is_even:  # few rows cannot carry a large weight, so the fit leans to the others
        lag = lag + (d + 1) / nu * (sizes.lag + sizes.scatter - sizes.reach)
    share = ((d + 1) * (nu**2 + 2) - (d + 5) * nu) / ((nu - 1) * (nu + 2) * (nu - d - 1))
    lag = step * lag.clip(0) / 2
    scatter = np.where(enough, step * share * sizes.scatter.clip(0) / 2, np.inf)
    noise = np.where(enough, setting.noise_std**2 * d / (nu - d - 1) / 2, np.inf)
    current, ahead = lag + scatter + noise
    return RefitError(current, ahead[:-1], lag[0], scatter, noise, sizes.is_even)
