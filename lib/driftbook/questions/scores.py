"""Score a backtest block by block, and say when a lead is clear."""

from collections.abc import Sequence

import numpy as np

from driftbook.model.validation import Array
from driftbook.questions.backtests import Backtest
from driftbook.streams.blocks import tuning_and_scoring_blocks
from driftbook.streams.moments import Rows
from driftbook.streams.stream import Stream

CLEAR = 2.5  # standard errors: more than two, since few blocks estimate them
LEAST_LEAD = 0.01  # of the loss: tuning may miss this much


def is_clear(lead: float, stderr: float, loss: float) -> bool:
    """Return whether a lead over a rival with this `loss` is beyond chance, and worth having."""
    return bool(lead > CLEAR * stderr and lead >= LEAST_LEAD * loss)


class Blocks:
    """Blocks of held-out rows, given as a list for each task."""

    def __init__(self, stream: Stream, blocks: Sequence[list[Rows]]) -> None:
        flat = [rows for task in blocks for rows in task]
        self.task = np.repeat(np.arange(stream.tasks), [len(task) for task in blocks])
        sizes = np.array([len(rows) for rows in flat])
        self.share = sizes / np.bincount(self.task, sizes)[self.task]  # of its task's rows
        self._moments = stream.centred_moments(flat)

    def losses(self, result: Backtest) -> Array:
        """Return each block's part in the lifelong loss, which is ``losses @ share``."""
        moments = (result.centred_mean / len(result.loss))[self.task]
        return (moments * self._moments).sum(axis=(1, 2)).clip(0) / 2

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
