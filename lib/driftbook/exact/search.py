"""Find every range of task durations in which a Transfer Efficiency is positive."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from driftbook.model.validation import Array, ParameterError, invalid


class Search(NamedTuple):
    """What to search, and how finely its values can be trusted."""

    transfer: Callable[[Array], Array]  # for durations: TE, and the size of the terms in it
    grid: Array  # durations so close that TE turns at most once between neighbours
    tie: float  # the share of that size which TE must pass; rounding is far below it
    step_size: float
    curvature: float  # the largest

    def lead(self, durations: Array) -> Array:
        """Return TE in units of the tie: above 1 exactly where the agent wins."""
        transfer, size = self.transfer(durations)
        return transfer / np.where(size > 0, size, 1) / self.tie


_ROUNDING = 0.01  # in units of the tie


def duration_grid(dense: int, end: float, ratio: float) -> Array:
    """Return every duration up to `dense`, and then steps in `ratio` up to `end`."""
    points = 2 + int(math.log(end / dense) / math.log(ratio))
    return np.union1d(np.arange(1.0, dense + 1), np.geomspace(dense, float(end), points).round())


def _refined(search: Search, durations: Array, leads: Array) -> tuple[Array, Array]:
    """Add durations until every change between winning and not lies between neighbours."""
    while True:
        wins, distance = leads > 1, abs(leads - 1)
        suspect = wins[1:] != wins[:-1]
        # A turn towards a tie may hide two crossings, if it is about as deep as it is far.
        left, middle, right = distance[:-2], distance[1:-1], distance[2:]
        turn = (middle <= left) & (middle <= right) & (3 * middle + _ROUNDING < left + right)
        turn &= ~(suspect[:-1] | suspect[1:])
        suspect[:-1] |= turn
        suspect[1:] |= turn
        new = np.setdiff1d(np.floor((durations[:-1] + durations[1:])[suspect] / 2), durations)
        if not new.size:
            return durations, leads
        places = np.searchsorted(durations, new)
        leads = np.insert(leads, places, search.lead(new))
        durations = np.insert(durations, places, new)


def positive_ranges(search: Search) -> list[tuple[int, float]]:
    """Return the inclusive ranges that win. One that reaches the grid's end ends at infinity."""
    leads = search.lead(search.grid)
    clear = np.flatnonzero(abs(leads) > 1 + _ROUNDING)
    if not clear.size:
        return []
    if clear[0] > 0 and search.step_size * search.curvature < search.tie:
        least = f"at least {search.tie / search.curvature:.3g} to search over durations"
        raise invalid("step_size", search.step_size, f"{least}, or rounding hides what a step does")
    # A lead that fades away for good, as a/N does, has not changed sign.
    durations, leads = _refined(search, search.grid[: clear[-1] + 1], leads[: clear[-1] + 1])
    wins = leads > 1
    stretches = np.split(abs(leads - 1), np.flatnonzero(np.diff(wins)) + 1)
    if any(each.max() < _ROUNDING for each in stretches):
        raise ParameterError("the two agents are so nearly tied that rounding decides which wins")
    changes = np.flatnonzero(np.diff(wins, prepend=False, append=False)).reshape(-1, 2)
    return [
        (int(durations[first]), int(durations[after - 1]) if after < len(wins) else math.inf)
        for first, after in changes
    ]
