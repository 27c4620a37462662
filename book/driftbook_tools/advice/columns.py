"""Find the columns that can make a comparison of agents misleading."""

from collections.abc import Iterable

import numpy as np

from driftbook.streams.stream import Stream

FAR_OUT = 10  # standard deviations of the other rows
MOSTLY_UNSEEN = 0.25  # of the held-out rows


def names(stream: Stream, places: Iterable[int]) -> list[str]:
    """Return the names of these columns of (x, y), each once."""
    known = dict(enumerate(getattr(stream, "features", ())))
    known[stream.dim] = getattr(stream, "target", "y")
    return list(dict.fromkeys(known.get(n, f"x[:, {n}]") for n in places))


def outliers(stream: Stream) -> list[str]:
    """Return the columns of measurements, the target too, in which a value is far from the rest."""
    found = []
    for n, column in enumerate([*stream.x.T, stream.y]):
        farthest = np.abs(column - column.mean()).argmax()
        rest = np.delete(column, farthest) - column[farthest]
        if abs(rest.mean()) > FAR_OUT * rest.std():
            found.append(n)
    return [name for name in names(stream, found) if name not in getattr(stream, "categorical", ())]


def unseen_categories(stream: Stream) -> list[str]:
    """Return the columns whose held-out categories are often missing from the task's training rows.

    The worst comes first. A category is any feature with two values.
    """
    x = stream.x
    is_low = x == x.min(axis=0)
    two_valued = (is_low | (x == x.max(axis=0))).all(axis=0)
    pairs = zip(stream.training_rows, stream.scoring_rows, strict=True)
    lacked = np.vstack(
        [np.where(is_low[held], ~is_low[seen].any(0), is_low[seen].all(0)) for seen, held in pairs]
    )
    lacked &= two_valued
    if lacked.any(axis=1).mean() < MOSTLY_UNSEEN:
        return []
    counts = lacked.sum(axis=0)
    return names(stream, np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist())
