"""Score a backtest block by block, and say when a lead is clear."""

from collections.abc import Sequence

import numpy as np

from driftbook.model.validation import Array
from driftbook.questions.backtests import Backtest
from driftbook.streams.blocks import Rows, tuning_and_scoring_blocks
from driftbook.streams.stream import Stream

SCORES = ("current", "next", "past")
CLEAR = 2.5  # standard errors: more than two, since few blocks estimate them
LEAST_LEAD = 0.01  # of the loss: tuning may miss this much


def is_clear(lead: float, stderr: float, loss: float) -> bool:
    """Return whether a lead over a rival with this `loss` is beyond chance, and worth having."""
    return bool(lead > CLEAR * stderr and lead >= LEAST_LEAD * loss)


class Blocks:
    """Blocks of held-out rows, given as a list for each task."""

    def __init__(self, stream: Stream, blocks: Sequence[list[Rows]]) -> None:
        self.rows = [np.concatenate(task) for task in blocks]
        flat = [rows for task in blocks for rows in task]
        self.task = np.repeat(np.arange(stream.tasks), [len(task) for task in blocks])
        sizes = np.array([len(rows) for rows in flat])
        self.share = sizes / np.bincount(self.task, sizes)[self.task]  # of its task's rows
        self._moments = stream.centred_moments(flat)
        mean = stream.y[~stream.held_out].mean()
        self._guess_errors = [np.mean((stream.y[rows] - mean) ** 2) for rows in flat]

    def losses(self, result: Backtest) -> Array:
        """Return each block's part in each score, (3, blocks); ``losses @ share`` is the scores."""
        end, tasks = result.centred_end, len(result.loss)
        # Each score is a sum over tasks of ½ uᵀZu on that task's rows, with these for Z.
        current = result.centred_mean / tasks
        following = np.concatenate([0 * end[:1], end[:-1]]) / (tasks - 1)
        past = (end / np.arange(1, tasks + 1)[:, None, None])[::-1].cumsum(axis=0)[::-1] / tasks
        parts = [
            (z[self.task] * self._moments).sum(axis=(1, 2)) for z in (current, following, past)
        ]
        return np.maximum(parts, 0) / 2

    def baseline(self) -> Array:
        """Return the `losses` of always guessing the mean of the training rows."""
        tasks = len(self.rows)
        k = np.arange(1, tasks + 1)
        weights = (
            np.full(tasks, 1 / tasks),
            (k > 1) / (tasks - 1),
            (1 / k[::-1]).cumsum()[::-1] / tasks,
        )
        return np.array(weights)[:, self.task] * self._guess_errors / 2

    def stderr(self, values: Array) -> float:
        """Return the standard error of ``values @ share``, from the spread within each task."""
        means = np.bincount(self.task, values * self.share)
        peers = np.bincount(self.task)[self.task]
        # A task's only block is set against the other tasks, which overstates its error.
        centres = np.where(peers > 1, means[self.task], means.mean())
        peers = np.where(peers > 1, peers, len(means))
        return float(np.sqrt(np.sum((self.share * (values - centres)) ** 2 * peers / (peers - 1))))


def split_held_out(stream: Stream) -> tuple[Blocks, Blocks]:
    """Split a stream's held-out rows into the blocks that tune, and the blocks that score."""
    by_task = (tuning_and_scoring_blocks(stream, k) for k in range(stream.tasks))
    tuning, scoring = zip(*by_task, strict=True)
    return Blocks(stream, tuning), Blocks(stream, scoring)
