import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import driftbook as db
from driftbook_tools import measure
from driftbook_tools.measure import Runs, store
from driftbook_tools.measure import runs as module
from driftbook_tools.publish.sampling import Sampler
from reference import TANGLED

SMALL = db.Setting(dim=2, tasks=3, steps=4, step_size=0.2)


@pytest.fixture
def passes(monkeypatch, tmp_path):
    """Keep simulations in a folder, and list each pass: its agents, first run and runs."""
    monkeypatch.setenv(store.FOLDER, str(tmp_path / "kept"))
    made, real = [], module.simulate_together

    def counted(setting, agents, runs, seed, first_run):
        made.append((len(agents), first_run, runs))
        return real(setting, agents, runs, seed, first_run=first_run)

    monkeypatch.setattr(module, "simulate_together", counted)
    return made


def check_error(setting=SMALL, agent=db.JTL, count=1000, seed=0):
    found = measure.error(Runs(setting, count, seed), agent)
    assert np.array_equal(found, db.simulate(setting, agent, count, seed).error[:, -1])


@pytest.mark.parametrize("agent", [db.ITL, db.JTL, db.Window(2)], ids=str)
def test_each_function_measures_the_field_of_its_name(agent):
    setting = TANGLED.replace(step_size=TANGLED.max_step_size / 5)
    runs, exact = Runs(setting, 2000), db.expected(setting, agent)
    names = ["error", "past_error", "stationary", "stationary_variance", "transient"]
    for name in [*names, "start_distance", "start_offset", "instability"]:
        samples = getattr(measure, name)(runs, agent)
        gap = samples.mean() - getattr(exact, name)[-1].sum()
        assert abs(gap) <= 5 * samples.std() / np.sqrt(len(samples)), name


def test_itl_and_jtl_share_a_pass_that_is_made_once(passes):
    for agent in (db.ITL, db.JTL, db.ITL):
        check_error(agent=agent)
    assert passes == [(2, 0, 1000)]


def test_fewer_runs_are_a_prefix_and_more_are_added(passes):
    for count in (1500, 1000, 2100, 2000):
        check_error(count=count)
    assert passes == [(2, 0, 1500), (2, 1500, 600)]


def test_agents_kept_to_different_lengths_do_not_mix(passes):
    Runs(SMALL, 1000).errors(db.FINETUNE)
    Runs(SMALL, 1200).errors(db.Window(2), [db.FINETUNE, db.Window(1)])
    for agent in (db.FINETUNE, db.Window(2)):
        check_error(agent=agent, count=1200)
    assert passes == [(1, 0, 1000), (1, 0, 1200), (1, 1000, 200)]


def test_without_a_folder_nothing_is_kept_beyond_one_object(passes, monkeypatch, tmp_path):
    monkeypatch.delenv(store.FOLDER)
    for _ in range(2):
        measure.transfer_efficiency(Runs(SMALL, 1000))
    assert passes == [(2, 0, 1000)] * 2
    assert list(tmp_path.iterdir()) == []


def test_a_caller_cannot_spoil_what_is_kept():
    runs = Runs(SMALL, 1000)
    measure.error(runs, db.JTL)[:] = 0
    assert measure.error(runs, db.JTL).min() > 0


@pytest.mark.parametrize(
    "changes",
    [
        {"dim": 3},
        {"input_cov": [[1, 1e-9], [1e-9, 1]]},
        {"drift_cov": "power-law:1"},
        {"prior_cov": 1},
        {"noise_std": 1 + 1e-15},
        {"step_size": 0.1},
        {"batch_size": 5},
        {"steps": 5},
        {"tasks": 4},
        {"gradient": "population"},
        {"drift": db.MeanReverting(0.999)},
        {"drift": db.Fractional(0.5)},  # the kernel of the walk, but drawn another way
    ],
    ids=str,
)
def test_no_changed_parameter_gets_a_stale_result(passes, changes):
    check_error()
    check_error(SMALL.replace(**changes))
    assert len(passes) == 2


def test_nor_does_another_seed(passes):
    check_error()
    check_error(seed=1)


def test_agents_and_drifts_count_by_what_they_do_not_by_name(passes):
    power = [0]
    for agent in (db.JTL, db.Agent("JTL", np.ones, restarts=True)):
        check_error(agent=agent)
    agent = db.Agent("JTL", lambda k: np.arange(1, k + 1) ** power[0])
    drift = db.KernelDrift("mine", lambda i, j: np.minimum(i, j) ** (1 + power[0]))
    for power[0] in (0, 1):  # the same objects, changed behind their backs
        check_error(agent=agent)
        check_error(SMALL.replace(drift=drift))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:],
    ],
    ids=["empty", "torn", "one bit"],
)
def test_a_spoilt_file_is_made_again(passes, tmp_path, spoil):
    check_error()
    for path in (tmp_path / "kept").glob("*[!k]"):  # all but the locks
        path.write_bytes(spoil(path.read_bytes()))
    check_error()
    check_error()
    assert len(passes) == 2


def test_two_at_once_simulate_once(passes):
    together = threading.Barrier(2)

    def ask(agent):
        together.wait()
        check_error(agent=agent)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(ask, [db.ITL, db.JTL]))
    assert len(passes) == 1


def test_settling_is_shared_by_settings_that_differ_only_before_it(passes, monkeypatch):
    first = measure.stationary(Runs(SMALL, 1000), db.JTL)
    monkeypatch.setattr(module, "last_task_together", None)
    again = measure.stationary(Runs(SMALL.replace(steps=9, prior_cov=2), 1000), db.JTL)
    assert np.array_equal(first, again)


@pytest.mark.parametrize("function", [measure.error, measure.stationary, measure.start_offset])
def test_what_is_no_agent_is_refused(function):
    with pytest.raises(db.ParameterError, match="agent"):
        function(Runs(SMALL), "jtl")


def test_a_readers_function_is_never_answered_with_older_samples(passes):
    runs, scale = Runs(SMALL, 1000), [1]

    def mine(count, first):
        return {"number": scale[0] * np.arange(first, first + count)}

    for each, scale[0] in ((runs, 1), (runs, 2), (Runs(SMALL, 1000), 3)):
        found = each.collect("walks", mine, 1e3)["number"]
        assert np.array_equal(found, scale[0] * np.arange(1000))
    assert len(measure.squared_lag(runs)) == 1000


def dots(runs, function, name="tasks", values=(2, 3)):
    return Sampler(SMALL, runs, 0).along(name, values, lambda each: function(each, db.JTL), SMALL)


@pytest.mark.parametrize("function", [measure.error, measure.transient, measure.start_offset])
def test_dots_come_from_fewer_runs_than_a_check_needs_and_are_the_same_runs(function):
    kept, samples = dots(64, function)
    assert kept == [2, 3]
    np.testing.assert_allclose(samples[1], function(Runs(SMALL, 1000), db.JTL)[:64], atol=1e-12)
    with pytest.raises(measure.Inconclusive, match="fewer than 1,000 runs"):
        function(Runs(SMALL, 999), db.JTL)


def test_a_handful_of_runs_gives_no_dots_and_measures_nothing():
    assert dots(2, None) == dots(63, None) == ([], [])


def test_fewer_runs_reach_no_costlier_points():
    assert dots(64, measure.error, "steps", [10, 10**4])[0] == [10]
    assert dots(64, measure.stationary, "step_size", [0.1, 1e-3, 5e-4])[0] == [0.1, 1e-3]


def test_a_point_that_would_take_hours_is_left_out_even_if_it_is_the_readers_own():
    own = SMALL.replace(steps=10**8)
    assert Sampler(own, 2000, 0).along("tasks", [3], None, own) == ([], [])
