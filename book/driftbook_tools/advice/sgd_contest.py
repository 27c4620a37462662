"""Rank agents that learn by SGD: tune each on some held-out blocks, and score it on the others."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from driftbook.model.agents import Agent
from driftbook.model.validation import Array, ParameterError
from driftbook.questions.backtests import backtest_each
from driftbook.questions.scores import is_clear, split_held_out
from driftbook.questions.standings import Doubt, Standing, judge
from driftbook.streams.stream import Stream


@dataclass(frozen=True)
class Tuned:
    """An agent at the step size that did best on the tuning blocks, on one score."""

    agent: Agent
    step_size: float
    losses: Array  # on the scoring blocks
    run_error: float  # the standard error over runs of SGD, if it was simulated
    end: int = 0  # 1 if the step size is the largest of its range, −1 if the least, or else 0


class Contest:
    """A stream's blocks and its SGD, whose keywords are `backtest`'s but for the step size."""

    def __init__(self, stream: Stream, sgd: dict[str, Any]) -> None:
        self.stream, self.sgd = stream, sgd
        self.tuning, self.scoring = split_held_out(stream)
        self._tried: dict[int, dict[float, tuple[Array, list[Tuned]]]] = {}

    @cached_property
    def _swapped(self) -> "Contest":
        stream = self.stream
        return Contest(Stream(stream.x, stream.y, stream.task, ~stream.held_out), self.sgd)

    def step_sizes(self, agent: Agent) -> list[float]:
        """Return round step sizes, from near the stability edge down to one that hardly learns."""
        stream = self.stream
        edge = stream.max_step_size(agent, self.sgd["batch_size"])
        if not np.isfinite(edge):
            raise ParameterError("the stream's features are all zero, so SGD learns nothing")
        curvature = np.vdot(stream.x, stream.x) / stream.x.size
        least = min(edge / 20, 0.2 / (curvature * self.sgd["steps"] * stream.tasks))
        powers = range(int(np.log10(edge)) + 1, int(np.log10(least)) - 2, -1)
        sizes = (float(f"{digits}e{power}") for power in powers for digits in (7, 5, 3, 2, 1.5, 1))
        return [size for size in sizes if least <= size < 0.9 * edge]

    def _try(self, agent: Agent, sizes: list[float]) -> list[tuple[Array, list[Tuned]]]:
        """Return each size's three scores on the tuning blocks, and its entries for them."""
        known = self._tried.setdefault(id(agent), {})
        new = [size for size in sizes if size not in known]
        for size, found in zip(
            new, backtest_each(self.stream, agent, new, **self.sgd), strict=True
        ):
            # The mean of the tasks' standard errors bounds that of their mean.
            errors = found.lifelong_stderr, found.next_stderr.mean(), found.past_stderr.mean()
            scored = zip(self.scoring.losses(found), errors, strict=True)
            entries = [Tuned(agent, size, *each) for each in scored]
            known[size] = self.tuning.losses(found) @ self.tuning.share, entries
        return [known[size] for size in sizes]

    def tune(self, agent: Agent, sizes: list[float]) -> list[Tuned]:
        """Return the agent at its best size for each score: every third size, then those near."""
        coarse = 3 * np.argmin([scores for scores, _ in self._try(agent, sizes[::3])], axis=0)
        near = [size for place, size in enumerate(sizes) if np.abs(place - coarse).min() <= 2]
        scores, entries = zip(*self._try(agent, near), strict=True)
        best = [entries[place][n] for n, place in enumerate(np.argmin(scores, axis=0))]
        return [
            replace(e, end=(e.step_size == sizes[0]) - (e.step_size == sizes[-1])) for e in best
        ]

    def _gap(self, rival: Tuned, best: Tuned) -> tuple[float, float, float]:
        """Return the gap between two losses, its standard error, and the rival's loss."""
        blocks, apart = self.scoring, rival.losses - best.losses
        run_error = 0 if rival is best else np.hypot(rival.run_error, best.run_error)
        stderr = np.hypot(blocks.stderr(apart), run_error)
        return float(apart @ blocks.share), float(stderr), float(rival.losses @ blocks.share)

    def _beats_mean(self, entry: Tuned, n: int) -> bool:
        guess = replace(entry, losses=self.scoring.baseline()[n], run_error=0)
        return is_clear(*self._gap(guess, entry))

    def _retune(self, entry: Tuned, n: int, is_tuned: bool) -> Tuned:
        """Tune an entry of another contest on this one's score n, over the five nearest sizes."""
        sizes = self.step_sizes(entry.agent) if is_tuned else [entry.step_size]
        near = sorted(sizes, key=lambda size: abs(np.log(size / entry.step_size)))[:5]
        return self.tune(entry.agent, sorted(near))[n]

    def _holds_when_swapped(self, entries: list[Tuned], n: int, is_tuned: bool) -> list[bool]:
        """Return whether the first entry clearly leads each, with the halves swapped."""
        try:
            again = [self._swapped._retune(entry, n, is_tuned) for entry in entries]
        except ParameterError:  # the given step size is unstable there, or a task has one row
            return [False] * len(entries)
        beats_mean = self._swapped._beats_mean(again[0], n)
        return [beats_mean and is_clear(*self._swapped._gap(entry, again[0])) for entry in again]

    def rank(self, entries: list[Tuned], n: int, is_tuned: bool) -> tuple[Standing, ...]:
        """Return the standings on score n, best first, in the target's units."""
        entries = sorted(entries, key=lambda entry: entry.losses @ self.scoring.share)
        best, standings, unit = entries[0], [], getattr(self.stream, "scale", 1.0) ** 2
        beats_mean = self._beats_mean(best, n)
        for entry in entries:
            gap, stderr, loss = self._gap(entry, best)
            doubt = judge(gap, stderr, loss, len(self.scoring.task), beats_mean)
            # A wider range might save the runner-up, or a rival capped at or below the best's step.
            capped = entry.end == 1 and entry.step_size <= best.step_size
            if not doubt and (capped or (entry.end and entry is entries[1])):
                doubt = Doubt.EDGE
            loss, gap, stderr = unit * loss, unit * gap, unit * stderr
            standings.append(Standing(entry.agent, entry.step_size, loss, gap, stderr, doubt))
        if not all(each.behind for each in standings[1:]):
            return tuple(standings)
        checked = zip(standings, self._holds_when_swapped(entries, n, is_tuned), strict=True)
        return tuple(each if holds else replace(each, doubt=Doubt.SWAP) for each, holds in checked)
