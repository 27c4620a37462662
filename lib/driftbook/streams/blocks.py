"""Split each task's rows into blocks of neighbours.

Neighbouring rows are alike. A row held out alone is nearly a training row, and a standard error
over single rows is too small.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftbook.model.validation import ParameterError
from driftbook.streams.moments import Rows
from driftbook.streams.stream import Stream

MOST_BLOCKS = 16  # in a task: eight to train on, four to tune on and four to score


def _runs(values: NDArray[Any]) -> Rows:
    """Number the runs of equal values, from 0."""
    return np.concatenate([[0], np.cumsum(values[1:] != values[:-1])])


def hold_out(task: Rows, time: Rows) -> NDArray[np.bool_]:
    """Return a mask of every other block, for rows that are sorted by task and time.

    Rows of one time stay in one block, if their task has four times or more.
    """
    masks = []
    for k, times in enumerate(np.split(time, np.flatnonzero(np.diff(task)) + 1)):
        unit = _runs(times)
        if unit[-1] < 3:
            unit = np.arange(len(times))
        units = unit[-1] + 1
        blocks = np.clip(units // 8 * 4, 4, MOST_BLOCKS)
        # Tasks take turns to start held out, or a daily task might always hold out the same hours.
        masks.append((unit * blocks // units + k) % 2 == 1)
    return np.concatenate(masks)


def tuning_and_scoring_blocks(stream: Stream, k: int) -> tuple[list[Rows], list[Rows]]:
    """Deal the held-out rows of task k, from 0, into blocks that tune and blocks that score."""
    training, held_out = stream.training_rows[k], stream.scoring_rows[k]
    if len(held_out) < 2 or not stream.held_out[held_out].all():
        raise ParameterError(
            "every task needs two held-out rows or more, to tune on and to score; give the Stream "
            "a held_out mask, or use read_stream"
        )
    unit = _runs(np.searchsorted(training, held_out))  # stretches that no training row parts
    if unit[-1] == 0:
        unit = np.arange(len(held_out))
    block = unit * min(unit[-1] + 1, MOST_BLOCKS // 2) // (unit[-1] + 1)
    blocks = np.split(held_out, np.flatnonzero(np.diff(block)) + 1)
    turn = k // 2 % 2
    return blocks[turn::2], blocks[1 - turn :: 2]
