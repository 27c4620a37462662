"""The compiled kernels and plain NumPy make the same runs."""

from dataclasses import astuple

import numpy as np
import pytest

import driftbook as db
from driftbook.simulation import plain
from driftbook.simulation.runs import last_task_together
from reference import AGENTS, DRIFTS, TANGLED


@pytest.fixture
def without_numba(monkeypatch):
    def switch():
        monkeypatch.setattr("driftbook.simulation.runner.backend", lambda: plain)

    return switch


@pytest.fixture
def agree(without_numba):
    def check(arrays):
        compiled = arrays()
        without_numba()
        for found, expected in zip(arrays(), compiled, strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-12)

    return check


@pytest.mark.parametrize("gradient", ["sampled", "population"])
@pytest.mark.parametrize("drift", DRIFTS, ids=str)
def test_every_agent_on_every_drift(agree, drift, gradient):
    setting = TANGLED.replace(drift=drift, gradient=gradient)
    options = {"step_sizes": [0.01, 0.2], "first_run": 61}
    agree(lambda: list(map(astuple, db.simulate_together(setting, AGENTS, 70, 3, **options))))


@pytest.mark.parametrize(
    ("setting", "runs"),
    [
        (db.Setting(dim=1, tasks=1, steps=1, batch_size=1), 1),
        (TANGLED.replace(batch_size=701), 3),
        (TANGLED.replace(batch_size=701, gradient="population"), 3),
        (TANGLED.replace(steps=701, tasks=2), 3),
        (db.Setting(dim=600, step_size=0.001, tasks=2, steps=3), 3),
        (TANGLED, 600),
    ],
    ids=["least", "large batch", "large population batch", "long tasks", "large dim", "many runs"],
)
def test_sizes(agree, setting, runs):
    agree(lambda: astuple(db.simulate(setting, db.JTL, runs, 2**64 - 1, first_run=10**15)))


@pytest.mark.parametrize("agent", [db.ITL, db.JTL, db.learners.ReplayBuffer(5)], ids=str)
@pytest.mark.parametrize("options", [{"replica": 2}, {"optima": np.arange(18.0).reshape(6, 3)}])
def test_trajectories(agree, agent, options):
    agree(lambda: astuple(db.trajectories(TANGLED, agent, [7, 0, 3], 70, 5, **options)))


@pytest.mark.parametrize("tasks", [5, 6], ids=["after a pair of samples", "within one"])
@pytest.mark.parametrize("gradient", ["sampled", "population"])
def test_starting_at_the_last_task(agree, tasks, gradient):
    agree(lambda: last_task_together(TANGLED.replace(tasks=tasks, gradient=gradient), AGENTS, 9, 0))


def test_a_learner_cannot_spoil_the_draws_of_later_runs(without_numba):
    class Vandal(db.Learner):
        def step(self, x, y, step_size):
            x[:], y[:] = 0, 0

    without_numba()
    before = db.simulate(db.Setting(), db.JTL, 64).error
    db.simulate(db.Setting(), Vandal(), 64)
    np.testing.assert_array_equal(db.simulate(db.Setting(), db.JTL, 64).error, before)
