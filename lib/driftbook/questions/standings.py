"""Rank agents by their paired differences, and say what keeps a lead from being clear."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from driftbook.model.agents import Agent
from driftbook.model.validation import Array
from driftbook.questions.scores import CLEAR, LEAST_LEAD, is_clear
from driftbook.streams.refit import Refit

FEWEST = 6  # blocks or tasks, for a standard error to be trusted


class Doubt(Enum):
    """What may stand in the way of a clear lead, the gravest first."""

    FEW = "the data are too few to tell"
    MEAN = "none clearly beats guessing the mean"
    CHANCE = "it is too close to call"
    SMALL = f"the gap is under {LEAST_LEAD:.0%} of the loss"
    EDGE = "a step size is at an end of its range"
    SWAP = "other training rows do not confirm it"


@dataclass(frozen=True)
class Standing:
    """An agent's place on one score. Losses are half the mean squared error, in the target's units.

    `gap` is its loss less the best agent's, and `stderr` that gap's paired standard error. `doubt`
    is what keeps the gap from being clear, if anything does. A refit has no `step_size`.
    """

    agent: Agent
    step_size: float
    loss: float
    gap: float
    stderr: float
    doubt: Doubt | None

    @property
    def behind(self) -> bool:
        """Whether it is clearly behind the best."""
        return self.doubt is None

    @property
    def rmse(self) -> float:
        """The root of the mean squared error."""
        return float(np.sqrt(2 * self.loss))

    def rmse_gap(self, best: "Standing") -> tuple[float, float]:
        """Return the gap to the best in `rmse`, and its standard error."""
        total = (self.rmse + best.rmse) or 1.0
        return 2 * self.gap / total, 2 * self.stderr / total


def judge(gap: float, stderr: float, loss: float, units: int, beats_mean: bool) -> Doubt | None:
    """Return what stands against a lead over a rival with this `loss`, on `units` of data."""
    if units < FEWEST:
        return Doubt.FEW
    if not beats_mean:
        return Doubt.MEAN
    if is_clear(gap, stderr, loss):
        return None
    return Doubt.SMALL if gap > CLEAR * stderr else Doubt.CHANCE


def _gap_over_tasks(rival: Array, best: Array) -> tuple[float, float, float]:
    """Return the gap between two mean losses, its standard error, and the rival's loss.

    Losses differ manyfold between tasks, so this is the jackknife of the logarithm of their ratio.
    The first task is left out of it, since every policy makes the same first fit.
    """
    gap, loss = float(rival.mean() - best.mean()), float(rival.mean())
    pair = np.array([rival, best])[:, 1:] + 1e-12 * loss
    if pair.shape[1] < 2 or not pair.all():
        return gap, np.nan if loss else 0.0, loss
    totals = pair.sum(axis=1)
    without = np.subtract(*np.log(totals[:, None] - pair))
    without -= without.mean()
    # Neighbouring tasks are alike: Newey and West's term for one lag allows for that.
    variance = (without @ without + max(without[1:] @ without[:-1], 0)) * (1 - 1 / len(without))
    ratio = np.log(totals[0] / totals[1])
    slope = (totals[0] - totals[1]) / ratio if abs(ratio) > 1e-9 else totals[0]
    return gap, float(np.sqrt(variance) * slope / len(best)), loss


def rank_refits(refits: list[tuple[Agent, Refit]]) -> tuple[Standing, ...]:
    """Return the standings of policies of refitting, best first."""
    # Rounding errors must not break a tie.
    refits = sorted(refits, key=lambda each: float(f"{each[1].loss.mean():.10g}"))
    best, standings = refits[0][1], []
    beats_mean = is_clear(*_gap_over_tasks(best.baseline, best.loss))
    for agent, found in refits:
        gap, stderr, loss = _gap_over_tasks(found.loss, best.loss)
        doubt = judge(gap, stderr, loss, len(best.loss), beats_mean)
        standings.append(Standing(agent, np.nan, loss, gap, stderr, doubt))
    return tuple(standings)
