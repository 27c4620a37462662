"""Say how much of a stream's past a model should be refitted on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from driftbook.model.agents import ITL, JTL, Agent, Decay, Window, require_agent
from driftbook.model.validation import invalid
from driftbook.streams.estimators import NoWeightsError
from driftbook.streams.refit import Refit, refit
from driftbook.streams.stream import Stream, require_stream
from driftbook.support.progress import progress_bar
from driftbook_tools.advice import report
from driftbook_tools.advice.findings import Findings

POLICIES = (ITL, JTL, Decay(0.5), Decay(0.8), Window(3), Window(6))
SWAY, SPIKE = 1 / 3, 10  # an odd task's share of a policy's loss, and its ratio to the median's


class Advice(Findings):
    """What `advise` found, in the target's own units. Print it for the answer in words.

    Attributes
    ----------
    refits
        Each policy with its `Refit`. Agents that refit on the same rows count as one.
    left_out
        The agents that need weights, if the estimator takes none.
    odd_task
        The task, counted from 0, that sways the comparison; None if no task does.
    without
        The findings on the other tasks, if one does.
    """

    @property
    def headline(self) -> str:
        """What to do, the error to expect, and how sure that is, in three lines."""
        return "\n".join(report.headline(self))

    @property
    def details(self) -> str:
        """The answer with every note and every policy."""
        return report.as_text(self, everything=True)

    def __str__(self) -> str:
        return report.as_text(self)


def _policies(stream: Stream, agents: Sequence[Agent]) -> list[Agent]:
    """Return one agent for each way of weighing the stream's tasks, by the plainest name."""
    agents = [require_agent(agent) for agent in agents]
    if len({agent.name for agent in agents}) < max(2, len(agents)):
        raise invalid("agents", [*map(str, agents)], "two or more, with different names")
    policies: dict[int, Agent] = {}
    for agent in sorted(agents, key=lambda a: (a != ITL, a != JTL, a.name)):
        policies.setdefault(hash(stream.replay_matrix(agent, ahead=True).tobytes()), agent)
    return list(policies.values())


def _compare(stream: Stream, policies: list[Agent], estimator: Any) -> Advice:
    refits, left_out, unit = [], [], stream.scale**2
    for agent in progress_bar("Comparing policies", policies):
        try:
            fit = refit(stream, agent, estimator=estimator)
        except NoWeightsError:
            left_out.append(agent)
            if left_out == policies:
                raise
        else:
            refits.append((agent, replace(fit, loss=unit * fit.loss, baseline=unit * fit.baseline)))
    return Advice(stream, refits, tuple(left_out))


def _without(stream: Stream, k: int) -> Stream:
    """Return the stream with a gap in place of task k."""
    kept, periods = stream.task != k, np.delete(stream.periods, k)
    rest = Stream(stream.x[kept], stream.y[kept], stream.task[kept], periods=periods)
    rest.raw_x, rest.raw_y, rest.scale = stream.raw_x[kept], stream.raw_y[kept], stream.scale
    rest.labels = [*stream.labels[:k], *stream.labels[k + 1 :]]
    return rest


def _with_odd_task(advice: Advice, estimator: Any) -> Advice:
    """Add the task that sways the loss of the best policy, or of one that may be as good."""
    policies = [agent for agent, _ in advice.refits]
    losses = np.array([found.loss for _, found in advice.refits])
    in_doubt = [each.agent for each in advice.ranking() if each.doubt]
    worst = losses.max(axis=1) * [agent in in_doubt for agent in policies]
    spikes = worst * (worst > np.maximum(SWAY * losses.sum(1), SPIKE * np.median(losses, axis=1)))
    if not spikes.any():
        return advice
    # A wild value spoils the score on its own task, and then the fit that predicts the next.
    place = spikes.argmax()
    fitted = int(losses[place].argmax())
    rests = {
        k: _compare(_without(advice.stream, k), policies, estimator) for k in (fitted + 1, fitted)
    }
    odd = min(rests, key=lambda k: sum(each.loss for each in rests[k].ranking()))
    if rests[odd].refits[place][1].loss.sum() <= (1 - SWAY) * losses[place].sum():
        return replace(advice, odd_task=odd, without=rests[odd])
    if not fitted:  # every policy makes the same first fit, so it decides nothing
        return advice
    # The change lasts, and the next task would meet it instead. So this one is only not scored.
    others = [
        (agent, Refit(np.delete(fit.loss, fitted), np.delete(fit.baseline, fitted), None))
        for agent, fit in advice.refits
    ]
    return replace(advice, odd_task=fitted + 1, without=Findings(advice.stream, others))


def advise(
    stream: Stream, *, agents: Sequence[Agent] | None = None, estimator: Any = None
) -> Advice:
    """Say which policy of refitting does best on a stream, by how much, and whether that is clear.

    Each policy fits afresh after each task and is scored on the next, as in `refit`.

    Parameters
    ----------
    stream
        From `read_stream` or `sample_stream`, or a `Stream` of your own arrays.
    agents
        By default ITL, windows of 3 and 6 tasks, decays of 0.5 and 0.8, and JTL.
    estimator
        Your own model, as `refit` takes it. By default, ridge regression.
    """
    policies = _policies(require_stream(stream, tasks=2), POLICIES if agents is None else agents)
    return _with_odd_task(_compare(stream, policies, estimator), estimator)
