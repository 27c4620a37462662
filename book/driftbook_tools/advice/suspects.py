"""Find the columns that can make a comparison of policies misleading."""

import numpy as np

from driftbook.streams.stream import Stream

FAR_OUT = 10  # standard deviations of the other rows
SUSPECT_ALONE, SUSPECT_TOGETHER = 0.95, 0.999  # shares of the target's variance


def outliers(stream: Stream) -> dict[int, int]:
    """Return the columns of (x, y) in which a value is far from the rest, each with its row."""
    found = {}
    for place, column in enumerate([*stream.x.T, stream.y]):
        farthest = int(np.abs(column - column.mean()).argmax())
        rest = np.delete(column, farthest) - column[farthest]
        is_category = np.isin(column, [column.min(), column.max()]).all()
        if abs(rest.mean()) > FAR_OUT * rest.std() and not is_category:
            found[place] = farthest
    return found


def giveaways(stream: Stream) -> list[int]:
    """Return the features that all but determine the target, alone or together."""
    varying = np.flatnonzero(np.ptp(stream.x, axis=0) > 0)
    if not (varying.size and np.ptp(stream.y)):
        return []
    correlation = np.corrcoef(stream.x[:, varying], stream.y, rowvar=False)
    with_target = correlation[-1, :-1]
    weights = np.linalg.lstsq(correlation[:-1, :-1], with_target)[0]
    suspect = with_target**2 > SUSPECT_ALONE
    # With few rows a feature, any target is fitted well.
    if weights @ with_target > SUSPECT_TOGETHER and len(stream.y) > 2 * varying.size:
        suspect |= np.abs(weights) > 0.05
    return [int(place) for place in varying[suspect]]
