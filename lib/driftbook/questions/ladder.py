"""Find the lowest loss on a ladder of step sizes, whose rungs are numbered. It may dip twice."""

import math
from collections.abc import Callable, Sequence

Loss = Callable[[int], float]  # at a rung; infinite where SGD diverges. It should remember.
RATIO, RUNGS = 1.5, 60  # between neighbouring step sizes, and how many there are each way
_STRIDE = 4  # rungs between the probes for another dip
_FLAT = 0.001  # a smaller share of the loss is no gain


def _descend(loss: Loss, rung: int) -> int:
    """Return the rung at which the loss stops falling."""
    while loss(rung) == math.inf and rung > -RUNGS:
        rung -= 1
    for way in (-1, 1):
        while way * rung < RUNGS and loss(rung + way) < (1 - _FLAT) * loss(rung):
            rung += way
    return rung


def _lowest_dip(loss: Loss, known: int) -> int:
    """Return the bottom of the lowest dip, given the bottom of one.

    Probes go down until the method hardly learns, and up until it does far worse than that.
    """
    best, idle = loss(known), loss(-RUNGS)
    if best == idle:  # the method ignores its step size, or always diverges
        return known
    probes, near = [known], max(0.2 * (idle - best), _FLAT * idle)
    while probes[0] - _STRIDE >= -RUNGS and abs(loss(probes[0]) - idle) > near:
        probes.insert(0, probes[0] - _STRIDE)
    while probes[-1] + _STRIDE <= RUNGS and loss(probes[-1]) < 2 * max(best, idle):
        probes.append(probes[-1] + _STRIDE)
    for place, rung in enumerate(probes):
        if loss(rung) <= min(map(loss, probes[max(place - 1, 0) : place + 2])):
            bottom = _descend(loss, rung)
            known = bottom if loss(bottom) < (1 - _FLAT) * loss(known) else known
    return known


def lowest_of(ladders: Sequence[Loss]) -> tuple[int, int]:
    """Return which of several ladders has the lowest loss, and at which rung.

    Each starts from the last one's rung. Probing for other dips is costly, so it is kept for the
    first, the winner, and any that gains less than half of what the best so far does by learning.
    """
    rung, best, idle, found = 0, math.inf, ladders[0](-RUNGS), []
    for place, loss in enumerate(ladders):
        rung = _descend(loss, rung)
        if not place or loss(rung) >= (best + idle) / 2:
            rung = _lowest_dip(loss, rung)
        best = min(best, loss(rung))
        found.append((loss(rung), place, rung))
    _, place, rung = min(found)
    return place, _lowest_dip(ladders[place], rung)


def between_rungs(loss: Loss, rung: int) -> float:
    """Return the lowest point of a parabola through a rung and its neighbours."""
    below, middle, above = (loss(rung + move) for move in (-1, 0, 1))
    bend = below - 2 * middle + above
    return rung + (min(max((below - above) / (2 * bend), -0.5), 0.5) if 0 < bend < math.inf else 0)
