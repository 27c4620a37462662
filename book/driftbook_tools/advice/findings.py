"""What a comparison of agents on a stream found."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from driftbook.exact.search import positive_ranges, ranges_of
from driftbook.model.agents import FINETUNE, ITL, JTL, Agent
from driftbook.questions.backtests import backtest
from driftbook.questions.problem.on_stream import OnStream
from driftbook.questions.standings import Doubt, Standing, rank_refits
from driftbook.streams.refit import Refit, refit
from driftbook.streams.stream import Stream
from driftbook_tools.advice.linear_fit import LinearFit

Ranges = list[tuple[int, float]]


def jtl_wins(
    stream: Stream, itl_step: float, jtl_step: float, tried: list[int] | None, **sgd: Any
) -> Ranges:
    """Return the N at which JTL beats ITL over the whole life: exactly, or of those `tried`."""
    if tried:
        itl, jtl = (
            [backtest(stream, agent, step_size=size, steps=n, **sgd).lifelong_loss for n in tried]
            for agent, size in ((ITL, itl_step), (JTL, jtl_step))
        )
        return ranges_of(tried, np.less(jtl, itl))
    steps = {"step_size": jtl_step, "baseline_step": itl_step, "steps": 1}
    problem = OnStream(stream, None, batch_size=sgd["batch_size"], **steps)
    return positive_ranges(problem.search(JTL, ITL, lifelong=True))


@dataclass(frozen=True)
class Findings:
    """The numbers behind `Advice`, which says what each is."""

    stream: Stream
    standings: dict[str, tuple[Standing, ...]] = field(repr=False)
    durations: Ranges
    duration_step_size: float
    durations_tried: list[int] | None
    fit: LinearFit
    blocks: int
    steps: int
    batch_size: int
    runs: int | None
    is_tuned: bool
    seed: int = 0
    own_step_sizes: tuple[float, float] = (np.nan, np.nan)

    @cached_property
    def refits(self) -> list[tuple[Agent, Refit]]:
        """Each policy with its `refit`, in the target's units. Agents that refit alike are one."""
        stream = self.stream
        policies: dict[int, Agent] = {}
        agents = [each.agent for each in self.standings["current"]]
        for agent in sorted(agents, key=lambda a: (a != ITL, a != JTL, a != FINETUNE, a.name)):
            policies.setdefault(hash(agent.replay_matrix(stream.tasks)[:-1].tobytes()), agent)
        unit = getattr(stream, "scale", 1.0) ** 2
        found = ((agent, refit(stream, agent)) for agent in policies.values())
        return [(a, replace(f, loss=unit * f.loss, baseline=unit * f.baseline)) for a, f in found]

    def ranking(self, score: str = "current") -> tuple[Standing, ...]:
        """Return the standings on ``"refit"``, or on one of SGD's three scores."""
        return rank_refits(self.refits) if score == "refit" else self.standings[score]

    def best(self, score: str = "current") -> Agent:
        """Return the agent with the lowest loss, however small its lead."""
        return self.ranking(score)[0].agent

    def doubt(self, score: str = "current") -> Doubt | None:
        """Return the gravest thing that keeps the best agent from a clear win, if any does."""
        best, *rivals = self.ranking(score)
        doubts = [each.doubt for each in rivals or [best]]
        return next((doubt for doubt in Doubt if doubt in doubts), None)

    def decided(self, score: str = "current") -> bool:
        """Return whether the best agent is clearly ahead of every other, and of guessing."""
        return self.doubt(score) is None

    @property
    def guessing_rmse(self) -> float:
        """The error of guessing the mean so far, on the tasks that score a refit."""
        return float(np.sqrt(2 * self.refits[0][1].baseline.mean()))

    @property
    def critical_duration(self) -> float:
        """The largest N in `durations`; 0 if there is none, ``math.inf`` if there is no end."""
        return self.durations[-1][1] if self.durations else 0

    @cached_property
    def own_step_durations(self) -> Ranges:
        """As `durations`, but with ITL and JTL each at its step size in ``own_step_sizes``."""
        if len(set(self.own_step_sizes)) == 1:
            return self.durations
        sgd = {"batch_size": self.batch_size, "runs": self.runs, "seed": self.seed}
        itl, jtl = self.own_step_sizes
        return jtl_wins(self.stream, itl, jtl, self.durations_tried, **sgd)
