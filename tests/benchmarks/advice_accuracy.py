"""How often does `advise` name the wrong winner, and how often does it find a clear one?

For SGD, the truth is each tuned agent's exact loss on 2,000 fresh rows of every task. For a refit,
it is each policy's mean loss over 40 other streams that drift in the same way. An outlier is
no part of either truth.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import driftbook as db
from driftbook.questions.scores import LEAST_LEAD
from driftbook.questions.standings import FEWEST

KINDS = ("plain", "plain", "outlier", "panel", "noise")
DRIFTS = ("independent", "walk", "trend")  # only a trend gives a refit many large gaps to find
FRESH_ROWS, OTHER_STREAMS, SHOPS = 2_000, 40, 8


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

    def draw_rows(self, optima, centres, fresh=False):
        """Return x, y and task. Unless they are fresh, rows follow their last values a little."""
        rows, likeness = (FRESH_ROWS, 0) if fresh else (self.rows, self.likeness)
        shocks = self.rng.standard_normal((self.tasks, 50 + rows, self.dim + 1))
        series = lfilter([np.sqrt(1 - likeness**2)], [1, -likeness], shocks, axis=1)[:, 50:]
        x = series[..., :-1] + centres[:, None]
        y = (np.einsum("krd,kd->kr", x, optima) + self.noise * series[..., -1]).ravel()
        x = x.reshape(-1, self.dim)
        if self.kind == "panel":  # sorted by shop, so that whole shops are held out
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


def outcome(advice, score, truth, guessing):
    """Return whether it was decided, whether rightly, and whether the gap was there to be found."""
    standings = advice.ranking(score)
    first, second = np.argsort(truth)[:2]
    stderr = standings[first or second].stderr  # between the advised agent and the best other
    allowed = truth[first] <= (1 - LEAST_LEAD) * min(truth[second], guessing)
    allowed &= (advice.stream.tasks - 1 if score == "refit" else advice.blocks) >= FEWEST
    is_large = truth[second] - truth[first] > 4 * stderr
    return advice.decided(score), first == 0 and truth[0] < guessing, allowed and is_large


def refit_outcome(world, advice):
    losses = []
    for _ in range(OTHER_STREAMS):
        x, y, task = world.draw_rows(*world.draw_tasks())
        other = db.Stream(np.c_[x, np.ones(len(y))], y, task)
        found = [db.refit(other, each.agent) for each in advice.ranking("refit")]
        losses.append([*(each.loss.mean() for each in found), found[0].baseline.mean()])
    *truth, guessing = np.mean(losses, axis=0)
    return outcome(advice, "refit", truth, guessing)


def read(x, y, task):
    return db.read_stream(pd.DataFrame(x).assign(y=y, task=task), target="y", by="task")


def sgd_outcome(world, advice, x, y, task, tasks):
    """Judge against the table without its outlier, on which the agents are tuned again."""
    tuned = db.advise(read(x, y, task)) if world.kind == "outlier" else advice
    stream, sizes = tuned.stream, {each.agent: each.step_size for each in tuned.ranking()}
    training = ~stream.held_out
    fresh_x, fresh_y, fresh_task = world.draw_rows(*tasks, fresh=True)
    varies = np.ptp(x[training], axis=0) > 0
    x, fresh_x = x[training][:, varies], fresh_x[:, varies]
    fresh = db.Stream(
        np.r_[stream.x[training], np.c_[(fresh_x - x.mean(0)) / x.std(0), np.ones(len(fresh_y))]],
        np.r_[y[training], fresh_y] - stream.mean,
        np.r_[task[training], fresh_task],
        held_out=np.arange(len(x) + len(fresh_y)) >= len(x),
    )
    truth = [
        db.backtest(fresh, each.agent, step_size=sizes[each.agent], steps=tuned.steps).lifelong_loss
        for each in advice.ranking()
    ]
    return outcome(advice, "current", truth, np.mean((fresh_y - stream.mean) ** 2) / 2)


def trial(seed):
    threadpool_limits(1)
    world = World(seed)
    tasks = world.draw_tasks()
    x, y, task = world.draw_rows(*tasks)
    advice = db.advise(read(*world.spoil(x, y), task))
    return sgd_outcome(world, advice, x, y, task, tasks), refit_outcome(world, advice)


if __name__ == "__main__":
    streams = int(sys.argv[1]) if sys.argv[1:] else 200
    with ProcessPoolExecutor(int(sys.argv[2]) if sys.argv[2:] else None) as pool:
        outcomes = np.array(list(pool.map(trial, range(streams))))
    kinds = np.resize(KINDS, streams)
    print(
        "The aims: a wrong winner on at most 5% of streams; for the refit, 80% of large gaps found."
    )
    for name, table in zip(("SGD", "refit"), outcomes.swapaxes(0, 1), strict=True):
        for kind in [*dict.fromkeys(KINDS), "all"]:
            decided, right, large = table[(kinds == kind) | (kind == "all")].T
            wrong = decided & ~right
            print(
                f"{name:5} {kind:7} {len(right):4} streams, {decided.sum():3} decided, "
                f"{wrong.sum()} wrongly ({wrong.mean():.1%}); found "
                f"{(decided & right)[large].sum()} of {large.sum()} gaps over 4 standard errors"
            )
