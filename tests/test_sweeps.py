import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from dask.distributed import Client, LocalCluster

import driftbook as db

SETTING = db.Setting(tasks=4)
GRID = {"step_size": [0.01, 0.1, 5.0], "steps": np.array([3, 30])}


def assert_same(one, other):
    assert one.coords == other.coords
    for name in one.values:
        np.testing.assert_array_equal(one[name], other[name])


def test_cells_hold_the_single_results_and_unstable_ones_are_marked():
    exact, measured = db.sweep(SETTING, GRID), db.sweep(SETTING, GRID, method="simulate", runs=99)
    cell = SETTING.replace(step_size=0.1, steps=3)
    assert exact["error"][1, 0, 1] == db.expected(cell, db.JTL).error[-1]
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
    ],
)
def test_bad_input_is_refused(options, named):
    with pytest.raises(ValueError, match=named):
        db.sweep(SETTING, **options)


@pytest.mark.slow
def test_a_process_pool_gives_the_serial_results():
    agents = [db.Window(2), db.Decay(0.5)]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert_same(db.sweep(SETTING, GRID, agents, executor=pool), db.sweep(SETTING, GRID, agents))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["exact", "simulate"])
def test_a_dask_cluster_gives_the_serial_results_when_a_worker_dies(method, tmp_path):
    parent, died = os.getpid(), tmp_path / "died"

    def weights(k):
        if os.getpid() != parent and not died.exists():
            died.touch()
            os._exit(1)
        return np.ones(k)

    agents = [db.ITL, db.Agent("fatal once", weights)]
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        spread = db.sweep(SETTING, GRID, agents, method=method, executor=client.get_executor())
    assert died.exists()
    assert_same(spread, db.sweep(SETTING, GRID, agents, method=method))
