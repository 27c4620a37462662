"""How often does `advise` name the wrong winner, and how often does it find a clear one?

The truth is each policy's mean loss over 40 other streams that drift in the same way. An outlier
is no part of it.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import driftbook as db
from driftbook.questions.scores import LEAST_LEAD
from driftbook_tools.advice.standings import FEWEST

KINDS = ("plain", "plain", "outlier", "panel", "noise")
DRIFTS = ("independent", "walk", "trend")  # only a trend gives many large gaps to find
OTHER_STREAMS, SHOPS = 40, 8


class World:
    """One way for tasks to drift, and for their rows to be drawn."""

    def __init__(self, seed):
        rng = self.rng = np.random.default_rng(seed)
        self.kind, self.path = KINDS[seed % len(KINDS)], DRIFTS[seed % len(DRIFTS)]
        self.tasks, self.dim = int(2 ** rng.uniform(2, 6)), rng.integers(2, 7)
        self.rows = SHOPS * int(10 ** rng.uniform(0.5, 1.7))
        self.drift, self.noise = 10 ** rng.uniform(-2, 0), 10 ** rng.uniform(-0.5, 0.5)
        self.spread, self.likeness = rng.uniform(0, 1), rng.choice([0, 0.5, 0.8])
        self.start, self.shops = rng.standard_normal(self.dim), 2 * rng.standard_normal(SHOPS)
        self.heading, self.unsteadiness = rng.standard_normal(self.dim), rng.uniform(0, 1)

    def draw_tasks(self):
        """Return each task's optimum, and the centre of its inputs."""
        moves, centres = self.rng.standard_normal((2, self.tasks, self.dim))
        if self.path == "trend":
            moves = self.heading + self.unsteadiness * moves
        optima = self.start + self.drift * (
            moves if self.path == "independent" else moves.cumsum(0)
        )
        return optima * (self.kind != "noise"), self.spread * centres

    def draw_rows(self, optima, centres):
        """Return x, y and task. Rows follow their last values a little."""
        rows, likeness = self.rows, self.likeness
        shocks = self.rng.standard_normal((self.tasks, 50 + rows, self.dim + 1))
        series = lfilter([np.sqrt(1 - likeness**2)], [1, -likeness], shocks, axis=1)[:, 50:]
        x = series[..., :-1] + centres[:, None]
        y = (np.einsum("krd,kd->kr", x, optima) + self.noise * series[..., -1]).ravel()
        x = x.reshape(-1, self.dim)
        if self.kind == "panel":
            shop = np.tile(np.arange(SHOPS).repeat(rows // SHOPS), self.tasks)
            x, y = np.c_[x, np.eye(SHOPS)[shop, 1:]], y + self.shops[shop]
        return x, y, np.arange(self.tasks).repeat(rows)

    def spoil(self, x, y):
        """Return x and y as recorded: in an outlier's stream, one cell of either is wrong."""
        x, y = x.copy(), y.copy()
        if self.kind == "outlier":
            column = y if self.rng.integers(2) else x[:, 0]
            column[self.rng.integers(len(y))] = column.std() * 10 ** self.rng.uniform(1.3, 3)
        return x, y


def true_losses(world, agents):
    """Return each agent's mean loss over other streams, and then that of guessing."""
    losses = []
    for _ in range(OTHER_STREAMS):
        x, y, task = world.draw_rows(*world.draw_tasks())
        other = db.Stream(np.c_[x, np.ones(len(y))], y, task)
        found = [db.refit(other, agent) for agent in agents]
        losses.append([*(each.loss.mean() for each in found), found[0].baseline.mean()])
    return np.mean(losses, axis=0)


def trial(seed):
    """Return whether it decides, names the best, had a large gap to find, and sets a task apart."""
    threadpool_limits(1)
    world = World(seed)
    x, y, task = world.draw_rows(*world.draw_tasks())
    x, y = world.spoil(x, y)
    advice = db.advise(db.read_stream(pd.DataFrame(x).assign(y=y, task=task), "y", "task"))
    standings = advice.ranking()
    *truth, guessing = true_losses(world, [each.agent for each in standings])
    first, second = np.argsort(truth)[:2]
    stderr = standings[first or second].stderr  # between the advised agent and the best other
    is_large = truth[second] - truth[first] > 4 * stderr and world.tasks > FEWEST
    is_large &= truth[first] <= (1 - LEAST_LEAD) * min(truth[second], guessing)
    is_right = first == 0 and truth[0] < guessing
    return advice.decided(), is_right, is_large, advice.odd_task is not None


if __name__ == "__main__":
    streams = int(sys.argv[1]) if sys.argv[1:] else 200
    with ProcessPoolExecutor(int(sys.argv[2]) if sys.argv[2:] else None) as pool:
        outcomes = np.array(list(pool.map(trial, range(streams))))
    kinds = np.resize(KINDS, streams)
    print("The aims: a wrong winner on at most 5% of streams, and 80% of large gaps found.")
    for kind in [*dict.fromkeys(KINDS), "all"]:
        decided, right, large, swayed = outcomes[(kinds == kind) | (kind == "all")].T
        wrong = decided & ~right
        print(
            f"{kind:7} {len(right):4} streams, {decided.sum():3} decided, {wrong.sum()} wrongly "
            f"({wrong.mean():.1%}); found {(decided & right)[large].sum()} of {large.sum()} gaps "
            f"over 4 standard errors; one task named in {swayed.sum()}"
        )
