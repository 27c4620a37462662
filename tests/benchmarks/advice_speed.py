"""Time `backtest` against river, refits against scikit-learn, and `driftbook advise`."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from river import linear_model, optim
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_limits

import driftbook as db

AGENTS = [db.ITL, db.FINETUNE, db.Window(3), db.Window(6), db.Decay(0.5), db.JTL]
STEP_SIZES = 0.04 / 2 ** np.arange(8)


def rank_exactly(stream, steps):
    stream = db.Stream(stream.x, stream.y, stream.task, stream.held_out)  # with nothing cached
    return db.sweep(stream, {"step_size": STEP_SIZES}, AGENTS, steps=steps)


def rank_with_river(stream, steps):
    """Train each agent once, and score it only at each task's end, on all its rows at once."""
    rng, losses = np.random.default_rng(0), []
    rows = [dict(enumerate(row)) for row in stream.x.tolist()]
    targets = stream.y.tolist()
    held_out = [(pd.DataFrame(stream.x[each]), stream.y[each]) for each in stream.scoring_rows]
    sizes = np.array([len(each) for each in stream.training_rows])
    training, starts = np.concatenate(stream.training_rows), sizes.cumsum() - sizes
    for agent in AGENTS:
        for step_size in STEP_SIZES:
            for k, weights in enumerate(agent.replay_matrix(stream.tasks)):
                if k == 0 or agent.restarts:  # river's squared loss has no ½
                    model = linear_model.LinearRegression(optim.SGD(step_size / 2), intercept_lr=0)
                tasks = rng.choice(stream.tasks, steps, p=weights)
                for row in training[starts[tasks] + rng.integers(sizes[tasks])].tolist():
                    model.learn_one(rows[row], targets[row])
                x, y = held_out[k]
                losses.append(np.mean((model.predict_many(x).to_numpy() - y) ** 2) / 2)
    return losses


def against_river():
    stream = db.read_stream("bikeshare")
    steps = int(np.median([len(rows) for rows in stream.training_rows]))
    seconds = {rank_exactly: [], rank_with_river: []}
    with threadpool_limits(1):
        for rank in [*seconds] * 3:
            start = time.process_time()
            rank(stream, steps)
            seconds[rank].append(time.process_time() - start)
    exact, river = map(min, seconds.values())
    print(
        f"Bikeshare, {len(AGENTS)} agents at {len(STEP_SIZES)} step sizes, N = {steps}: exact "
        f"{exact:.3f} s of CPU, river {river:.2f} s, {river / exact:.1f} times as long"
    )


def draw_rows(rows, tasks):
    rng = np.random.default_rng(0)
    task = np.arange(rows) * tasks // rows
    optima = 1 + 0.1 * rng.standard_normal((tasks, 10)).cumsum(axis=0)
    x = rng.standard_normal((rows, 10))
    return x, np.vecdot(x, optima[task]) + rng.standard_normal(rows), task


def refit_with_scikit_learn(x, y, task, agent):
    """Its quickest loop: one penalty, no scaling, and slices of rows that are in order."""
    sizes, losses = np.bincount(task), []
    starts = np.append(0, sizes.cumsum())
    for k, weights in enumerate(agent.replay_matrix(len(sizes))[:-1]):
        past, ahead = (
            slice(starts[weights.nonzero()[0][0]], starts[k + 1]),
            slice(*starts[k + 1 : k + 3]),
        )
        model = Ridge(1e-12).fit(x[past], y[past], sample_weight=(weights / sizes)[task[past]])
        losses.append(np.mean((model.predict(x[ahead]) - y[ahead]) ** 2) / 2)
    return losses


def against_scikit_learn(tasks):
    x, y, task = draw_rows(10**6, tasks)
    policies = [db.ITL, db.Window(3), db.Window(6), db.Decay(0.5), db.Decay(0.8), db.JTL]
    stream = db.Stream(np.c_[x, np.ones(len(y))], y, task)
    with threadpool_limits(1):
        start = time.process_time()
        for agent in policies:
            db.refit(stream, agent)
        middle = time.process_time()
        theirs = [refit_with_scikit_learn(x, y, task, agent) for agent in policies]
        ours, loop = middle - start, time.process_time() - middle
    np.testing.assert_allclose(
        [db.refit(stream, a, penalty=0).loss for a in policies], theirs, 1e-8
    )
    print(
        f"Six policies refitted on 1,000,000 rows in {tasks} tasks: {ours:.2f} s of CPU, "
        f"scikit-learn {loop:.1f} s, {loop / ours:.0f} times as long (the aim is 5)"
    )


def write_table(path, rows):
    x, y, task = draw_rows(rows, 100)
    pd.DataFrame(x).add_prefix("x").assign(y=y, task=task).to_csv(path, index=False)


def at_scale(rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        # Apart, since a child's peak memory starts from its parent's size.
        writer = multiprocessing.Process(target=write_table, args=(path, rows))
        writer.start()
        writer.join()
        command = ["driftbook", "advise", path, "--target", "y", "--by", "task", "-o", folder]
        start, quiet = time.perf_counter(), subprocess.DEVNULL
        child = subprocess.Popen([sys.executable, "-m", *command], stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(
            f"advise on {rows:,} rows of 10 features in 100 tasks ({path.stat().st_size / 1e6:.0f} "
            f"MB of CSV): {time.perf_counter() - start:.1f} s, "
            f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {peak / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    against_river()
    for rows in (250_000, 500_000, 1_000_000):
        at_scale(rows)
    against_scikit_learn(tasks=12)  # last, or its memory would count as the command's
