"""Measure the simulation and the solver, and print Markdown tables. `make bench` runs this."""

import argparse
import importlib.util
import os
import platform
import re
import subprocess
import sys
import time
import tracemalloc
from functools import partial
from pathlib import Path
from unittest import mock

import contenders
import numba
import numpy as np

import driftbook as db
from driftbook.simulation import plain, runner
from driftbook.support.cores import available_cores

WORKLOAD = db.Setting(dim=10, batch_size=8, steps=100, tasks=50)
RUNS = 512
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2"}


class JointSGD(db.learners.SGD):
    replay = db.JTL


def median_seconds(jobs, rounds, window=1.0):
    """Time the jobs in turn, round after round, so that all meet the same load.

    A short job is repeated to fill the window, or a moment's disturbance would decide its time.
    """
    seconds = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            time.sleep(0.2)  # BLAS and JAX keep their threads spinning for a while
            start, calls = time.perf_counter(), 0
            while not calls or time.perf_counter() - start < window:
                job()
                calls += 1
            seconds[name].append((time.perf_counter() - start) / calls)
    return {name: float(np.median(times)) for name, times in seconds.items()}


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def hardware():
    info = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    model = re.search(r"model name\s*: (.*)", info)
    return (
        f"{model[1] if model else platform.processor()}, {available_cores()} cores, "
        f"{'with' if 'avx512f' in info else 'no'} AVX-512; Python {platform.python_version()}, "
        f"NumPy {np.__version__}, Numba {numba.__version__}"
    )


def race(rounds, with_jax):
    def ours(threads, agent=db.JTL):
        return db.simulate(WORKLOAD, agent, RUNS, threads=threads).error

    def without_numba():
        with mock.patch.object(runner, "backend", lambda: plain):
            return ours(1)

    jobs = {
        "plain": without_numba,
        "two": partial(ours, 2),
        "one": partial(ours, 1),
        "numpy": partial(contenders.numpy_sgd, WORKLOAD, RUNS),
        "scalar": partial(contenders.scalar_sgd, WORKLOAD, RUNS),
    }
    jobs["learner"] = lambda: db.simulate(WORKLOAD, JointSGD(), RUNS).error
    if with_jax:
        jobs["jax"] = partial(contenders.jax_sgd, WORKLOAD, RUNS)
    exact = db.expected(WORKLOAD, db.JTL).error[-1]
    last = {name: job()[:, -1] for name, job in jobs.items()}  # also warms up
    for name, samples in last.items():
        if abs(samples.mean() - exact) > 5 * samples.std() / RUNS**0.5:
            sys.exit(f"{name} does not solve the same problem: {samples.mean()} against {exact}")
    contenders.draws_alone(WORKLOAD, RUNS)
    jobs["draws"] = partial(contenders.draws_alone, WORKLOAD, RUNS)
    jobs["no replay"] = partial(ours, 1, db.FINETUNE)
    # A new Setting each time keeps its cached spectrum out of it.
    jobs["exact"] = lambda: db.expected(WORKLOAD.replace(), db.JTL)
    t = median_seconds(jobs, rounds)
    t["1%"] = t["numpy"] / RUNS * (last["numpy"].std() / exact / 0.01) ** 2

    comparisons = [
        ("NumPy, vectorised over runs", "numpy", "two", "two threads", "15"),
        ("a scalar Numba loop", "scalar", "one", "one thread", "3"),
        ("JAX: `jit`, `vmap`, `scan`", "jax", "two", "two threads", "1"),
        ("our own single thread", "one", "two", "two threads", "1.7"),
        ("NumPy, vectorised over runs", "numpy", "learner", "a `Learner`", "0.67"),
        ("NumPy, vectorised over runs", "numpy", "plain", "without Numba", "none"),
        ("NumPy, to a 1% standard error", "1%", "exact", "`expected`", "10,000"),
    ]
    rows = [
        [label, f"{t[them]:.3g} s", f"{t[us]:.3g} s, {how}", f"{t[them] / t[us]:,.1f}", target]
        for label, them, us, how, target in comparisons
        if them in t
    ]
    table(["against", "its time", "ours", "ratio", "target"], rows)
    parts = {
        "normal draws alone (the floor)": t["draws"],
        "the gradient, the update and the loss": t["no replay"] - t["draws"],
        "choosing and fetching replayed optima": t["one"] - t["no replay"],
    }
    rows = [[name, f"{s:.3f} s", f"{s / t['one']:.0%}"] for name, s in parts.items()]
    table(["where one thread's time goes", "time", "share"], rows)


def shared_draws(rounds):
    """Time a sweep of four agents by four step sizes against its cells one by one."""
    setting, sizes = WORKLOAD.replace(tasks=20), [0.01, 0.02, 0.05, 0.1]
    agents = db.ITL, db.JTL, db.FINETUNE, db.Window(3)

    def together():
        return db.sweep(setting, {"step_size": sizes}, agents, method="simulate", runs=RUNS)[
            "error"
        ]

    def apart():
        cases = [setting.replace(step_size=size) for size in sizes]
        return [[db.simulate(case, agent, RUNS).mean[-1] for agent in agents] for case in cases]

    np.testing.assert_allclose(together(), apart(), rtol=1e-13)
    t = median_seconds({"together": together, "apart": apart}, rounds)
    row = [f"{t['apart']:.3g} s", f"{t['together']:.3g} s", f"{t['together'] / t['apart']:.2f}"]
    table(["16 calls of `simulate`", "one sweep", "ratio"], [row])


def peak_megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def scaling(rounds):
    base = WORKLOAD.replace(step_size=0.01)
    cases = {"base": (base, RUNS), "runs": (base, 10 * RUNS)}
    for name in ("steps", "tasks", "dim"):
        cases[name] = base.replace(**{name: 10 * getattr(base, name)}), RUNS
    simulations = {name: partial(db.simulate, s, db.JTL, runs) for name, (s, runs) in cases.items()}
    solutions = {name: partial(db.expected, s, db.JTL) for name, (s, _) in cases.items()}
    simulated, solved = median_seconds(simulations, rounds), median_seconds(solutions, rounds, 0.2)
    rows = [
        [
            "nothing" if name == "base" else name,
            f"× {simulated[name] / simulated['base']:.1f}",
            f"{peak_megabytes(simulations[name]):.1f} MB",
            "" if name == "runs" else f"× {solved[name] / solved['base']:.1f}",
        ]
        for name in cases
    ]
    table(["ten times the", "`simulate` time", "`simulate` memory", "`expected` time"], rows)

    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(1000, 1000)))[0]
    full = (rotation * np.linspace(0.1, 1, 1000)) @ rotation.T
    large = {
        "N = 10⁹": lambda: db.Setting(steps=10**9),
        "d = 1,000, a full Σx": lambda: db.Setting(input_cov=full, step_size=0.001),
        "2,000 tasks": lambda: db.Setting(tasks=2000),
    }
    jobs = {name: lambda make=make: db.expected(make(), db.JTL) for name, make in large.items()}
    rows = [[name, f"{s:.2g} s"] for name, s in median_seconds(jobs, rounds).items()]
    table(["`expected` at", "time"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--race-only", action="store_true", help="no JAX, scaling or AVX2 run")
    options = parser.parse_args()
    if options.race_only:
        return race(options.rounds, with_jax=False)
    print(hardware(), end="\n\n")
    race(options.rounds, with_jax=importlib.util.find_spec("jax") is not None)
    shared_draws(options.rounds)
    scaling(options.rounds)
    if platform.machine() in ("x86_64", "AMD64"):
        print("With Numba's target set to AVX2:\n", flush=True)
        command = [sys.executable, __file__, "--race-only", f"--rounds={options.rounds}"]
        subprocess.run(command, env=os.environ | AVX2, check=True)


if __name__ == "__main__":
    main()
