import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from threading import Lock

import numpy as np
import pytest
from dask.distributed import Client, LocalCluster

import driftbook as db
from driftbook import sweeps
from reference import AGENTS, DRIFTS, TANGLED, stepped, stepped_over_environments
from small_cases import SGD, uneven_stream

SETTING = db.Setting(tasks=4)
GRID = {"step_size": [0.01, 0.1, 5.0], "steps": np.array([3, 30])}


def assert_same(one, other):
    assert one.coords == other.coords
    for name in one.values:
        np.testing.assert_array_equal(one[name], other[name])


def test_cells_hold_the_single_results_and_unstable_ones_are_marked():
    exact, measured = db.sweep(SETTING, GRID), db.sweep(SETTING, GRID, method="simulate", runs=99)
    cell = SETTING.replace(step_size=0.1, steps=3)
    assert exact["error"][1, 0, 1] == pytest.approx(db.expected(cell, db.JTL).error[-1], 1e-14)
    single = db.simulate(cell, db.JTL, 99)
    assert measured["error"][1, 0, 1] == pytest.approx(single.mean[-1])
    assert measured["error_stderr"][1, 0, 1] == pytest.approx(single.stderr[-1])
    for result in (exact, measured):
        assert result["stable"].all(axis=(1, 2)).tolist() == [True, True, False]
        np.testing.assert_array_equal(np.isnan(result["error"]), ~result["stable"])


def test_results_go_into_pandas_and_xarray():
    grid = {
        "drift": [db.RandomWalk(), db.Trend()],
        "input_cov": [1, [1, 2, 1, 2, 1]],
        "tasks": [2, 5],
    }
    result = db.sweep(SETTING, grid)
    expected = db.expected(SETTING.replace(drift=db.Trend(), tasks=5), db.ITL).error[-1]
    where = {"drift": "Trend()", "input_cov": "1", "tasks": 5, "agent": "ITL"}
    assert result.to_xarray().error.sel(where) == expected
    assert result.to_pandas().set_index(list(where)).error[tuple(where.values())] == expected


def test_a_covariance_may_be_swept_as_lists_of_numbers_and_over_its_size():
    result = db.sweep(SETTING, {"dim": [2], "input_cov": [[1, 2], [3, 4]]}, db.JTL)
    assert result["error"].shape == (1, 2, 1)
    cases = [SETTING.replace(dim=2, input_cov=np.diag(each)) for each in ([1, 2], [3, 4])]
    stepped = [stepped_over_environments(case, db.JTL)[0, -1] for case in cases]
    np.testing.assert_allclose(result["error"].ravel(), stepped, rtol=1e-10)


def test_every_simulated_cell_is_its_own_simulation_however_the_grid_is_tiled(monkeypatch):
    monkeypatch.setattr("driftbook.questions.problem.in_setting._STEP_SIZES_AT_ONCE", 2)
    monkeypatch.setattr(sweeps.grid, "_MAX_JOBS", 5)
    grid = {"steps": [7, 9], "step_size": [5.0, 0.1, 0.02], "batch_size": [1, 2]}
    agents = [*AGENTS[:2], SGD(db.JTL), *AGENTS[2:]]
    result = db.sweep(SETTING, grid, agents, method="simulate", runs=9, seed=4)
    for index in np.ndindex(result["error"].shape):
        point = {name: grid[name][i] for name, i in zip(grid, index, strict=False)}
        assert result["stable"][index] == (point["step_size"] < 5)
        if result["stable"][index]:
            alone = db.simulate(SETTING.replace(**point), agents[index[-1]], 9, 4)
            assert result["error"][index] == pytest.approx(alone.mean[-1], 1e-14)


def test_every_exact_cell_is_its_own_solution_however_the_grid_is_tiled(monkeypatch):
    monkeypatch.setattr("driftbook.questions.problem.in_setting._SOLVED_AT_ONCE", 4)
    grid = {"steps": [7, 1, 90], "drift": DRIFTS[:2], "step_size": [0.1, 5.0, 0.02]}
    result = db.sweep(TANGLED, grid, AGENTS)
    assert result["stable"].all(axis=(0, 1, 3)).tolist() == [True, False, True]
    for index in map(tuple, np.argwhere(result["stable"])):
        point = {name: grid[name][i] for name, i in zip(grid, index, strict=False)}
        alone = db.expected(TANGLED.replace(**point), AGENTS[index[-1]])
        for name in result.values.keys() - {"stable"}:
            assert result[name][index] == pytest.approx(np.ravel(getattr(alone, name))[-1], 1e-12)


def test_a_learner_marks_only_its_own_cell_and_may_go_past_the_edge_of_sgd():
    agents = [db.FINETUNE, SGD(), db.learners.Adam()]
    result = db.sweep(SETTING, {"step_size": [0.1, 5]}, agents, method="simulate", runs=9)
    assert result["stable"].tolist() == [[True, True, True], [False, False, True]]
    np.testing.assert_array_equal(np.isnan(result["error"]), ~result["stable"])


def test_a_sweep_on_given_optima():
    optima = np.random.default_rng(0).normal(size=(4, 5))
    exact, measured = (
        db.sweep(SETTING, {"steps": [3, 30]}, db.JTL, optima=optima, method=method)
        for method in ("exact", "simulate")
    )
    expected = [[stepped(SETTING.replace(steps=n), db.JTL, optima)[0, -1]] for n in (3, 30)]
    np.testing.assert_allclose(exact["error"], expected, rtol=1e-10)
    np.testing.assert_array_less(abs(measured["error"] - expected), 5 * measured["error_stderr"])


@pytest.mark.parametrize(("method", "runs"), [("exact", None), ("simulate", 9)])
def test_a_sweep_on_a_stream_holds_its_backtests(method, runs):
    grid, agents = {"step_size": [0.01, 9, 0.05], "steps": [20]}, [db.ITL, db.JTL]
    agents += [SGD()] if runs else []
    result = db.sweep(uneven_stream(), grid, agents, batch_size=2, method=method, runs=9)
    assert result["stable"][:, 0].T.tolist() == [[True, False, True]] * len(agents)
    for j, agent in enumerate(agents):
        one = db.backtest(uneven_stream(), agent, step_size=0.05, batch_size=2, steps=20, runs=runs)
        for name in ("loss", "next_loss", "past_loss", "lifelong_loss"):
            assert result[name][2, 0, j] == pytest.approx(np.ravel(getattr(one, name))[-1])
        if runs:
            assert result["past_loss_stderr"][2, 0, j] == one.past_stderr[-1]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"grid": {"stepsize": [1]}}, "grid"),
        ({"grid": {"steps": 5}}, "steps"),
        ({"grid": {"steps": []}}, "steps"),
        ({"grid": {"steps": [0]}}, "steps"),
        ({"grid": {"steps": range(1, 2000), "tasks": range(1, 2000)}}, "cells"),
        ({"agents": ["jtl"]}, "agent"),
        ({"method": "guess"}, "method"),
        ({"agents": SGD()}, "method='simulate'"),
        ({"executor": 4}, "executor"),
        ({"grid": {"tasks": [4, 5]}, "optima": np.ones((4, 5))}, "optima"),
        ({"grid": {"steps": [4]}, "steps": 5}, "not in the grid"),
        ({"rnus": 5}, "rnus"),
        ({"setting": uneven_stream(), "steps": 5}, "step_size"),
        ({"setting": uneven_stream(), "grid": {"dim": [1]}}, "step_size, batch_size, steps"),
    ],
)
def test_bad_input_is_refused(options, named):
    with pytest.raises(ValueError, match=named):
        db.sweep(**{"setting": SETTING} | options)


@pytest.mark.slow
def test_a_process_pool_gives_the_serial_results():
    agents = [db.Window(2), db.Decay(0.5), db.Agent("recent", lambda k: np.arange(1, k + 1))]
    setting, lock = SETTING.replace(drift=db.KernelDrift("walk", lambda i, j: min(i, j))), Lock()
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert_same(db.sweep(setting, GRID, agents, executor=pool), db.sweep(setting, GRID, agents))
        with pytest.raises(db.ParameterError, match="another process"):
            db.sweep(SETTING, agents=db.Agent("stuck", lambda k: lock and [1] * k), executor=pool)


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.slow
@pytest.mark.xdist_group("dask")
@pytest.mark.parametrize("method", ["exact", "simulate"])
def test_a_dask_cluster_gives_the_serial_results_when_a_worker_dies(method, client, tmp_path):
    parent, died = os.getpid(), tmp_path / "died"

    def weights(k):
        if os.getpid() != parent and not died.exists():
            died.touch()
            os._exit(1)
        return np.ones(k)

    agents = [db.ITL, db.Agent("fatal once", weights)]
    spread = db.sweep(SETTING, GRID, agents, method=method, executor=client.get_executor())
    assert died.exists()
    assert_same(spread, db.sweep(SETTING, GRID, agents, method=method))


@pytest.mark.slow
@pytest.mark.xdist_group("dask")
def test_a_dask_client_sweeps_streams_and_a_learner_that_cannot_be_imported(client):
    class Jittery(db.learners.SGD):
        def begin_task(self, k):
            self.theta += self.rng.normal(size=self.theta.shape)

    simulated = {"agents": [db.JTL, Jittery()], "method": "simulate", "runs": 9}
    for source, options in (
        (SETTING, simulated),
        (uneven_stream(), simulated),
        (uneven_stream(), {}),
    ):
        spread = db.sweep(source, GRID, executor=client, **options)
        assert_same(spread, db.sweep(source, GRID, **options))
