import dataclasses

import numpy as np
import pytest

import driftbook as db
from driftbook.simulation.runner import path_maker
from reference import DRIFTS, TANGLED


def test_replay_weights():
    np.testing.assert_allclose(
        db.Window(2).replay_matrix(3), [[1, 0, 0], [0.5, 0.5, 0], [0, 0.5, 0.5]]
    )
    np.testing.assert_allclose(db.Decay(0.5).replay_matrix(3)[-1], np.array([1, 2, 4]) / 7)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (db.Window(1), db.FINETUNE),
        (db.Decay(0), db.FINETUNE),
        (db.Window(6), db.JTL),
        (db.Window(99), db.JTL),
        (db.Decay(1), db.JTL),
    ],
    ids=str,
)
def test_agents_that_are_the_same(one, other):
    for run in (db.expected, db.simulate):
        np.testing.assert_array_equal(run(TANGLED, one).error, run(TANGLED, other).error)


def test_an_agent_of_ones_own_ties_with_the_built_in_one_that_it_copies():
    pair = db.Agent("mine", np.ones), db.JTL
    np.testing.assert_array_equal(*(db.simulate(TANGLED, each).error for each in pair))
    # On the walk JTL is solved by a recursion, which rounds differently from the general solver.
    np.testing.assert_array_max_ulp(*(db.expected(TANGLED, each).error for each in pair), 16)
    assert db.winning_durations(TANGLED, *pair) == db.winning_durations(TANGLED, *pair[::-1]) == []


@pytest.mark.parametrize("drift", [db.Fractional(0.5), db.MeanReverting(1)], ids=str)
def test_drifts_that_are_the_walk(drift):
    found, walk = (db.expected(s, db.JTL).error for s in (TANGLED.replace(drift=drift), TANGLED))
    np.testing.assert_allclose(found, walk, rtol=1e-13)


@pytest.mark.parametrize("drift", [*DRIFTS, db.MeanReverting(0), db.Fractional(1)], ids=str)
def test_the_recursion_has_the_covariance_of_the_kernel(drift):
    loadings = path_maker(drift, 9)(np.eye(9))
    np.testing.assert_allclose(loadings @ loadings.T, drift.gram(9), atol=1e-12)


def test_the_size_of_the_drift_does_not_rank_agents_that_never_restart():
    def lead(scale):
        setting = db.Setting(drift_cov=scale, prior_cov=2)
        return db.expected(setting, db.JTL).error - db.expected(setting, db.Window(2)).error

    np.testing.assert_allclose(lead(100), 100 * lead(1), atol=1e-10)


@pytest.mark.parametrize(
    ("make", "value"),
    [(db.Window, 0), (db.Window, 1.5), (db.Decay, 1.1), (db.MeanReverting, 2), (db.Fractional, 0)],
)
def test_arguments_out_of_range(make, value):
    with pytest.raises(ValueError, match=f"got {value}"):
        make(value)


@pytest.mark.parametrize("weights", [np.zeros, lambda k: [1], lambda k: -np.ones(k), lambda k: "x"])
def test_bad_weights_name_the_agent(weights):
    with pytest.raises(ValueError, match="agent mine"):
        db.expected(TANGLED, db.Agent("mine", weights))


@pytest.mark.parametrize(
    "kernel", [lambda i, j: i, lambda i, j: abs(i - j), lambda i, j: i * np.nan]
)
def test_a_bad_kernel_names_the_drift(kernel):
    with pytest.raises(ValueError, match="drift mine"):
        db.expected(TANGLED.replace(drift=db.KernelDrift("mine", kernel)), db.JTL)


def test_a_kernel_may_be_written_for_single_numbers():
    setting = TANGLED.replace(drift=db.KernelDrift("mine", lambda i, j: min(i, j)))
    general = TANGLED.replace(drift=db.KernelDrift("for arrays", np.minimum))
    np.testing.assert_array_equal(*(db.expected(s, db.JTL).error for s in (setting, general)))
    np.testing.assert_array_max_ulp(*(db.expected(s, db.JTL).error for s in (setting, TANGLED)), 16)


@pytest.mark.parametrize("restarts", [0.5, 2, "no", print, [True]])
def test_restarts_is_true_or_false(restarts):
    with pytest.raises(db.ParameterError, match="restarts must be True or False"):
        db.Agent("mine", np.ones, restarts)
    assert db.Agent("mine", np.ones, np.True_).restarts is db.Agent("mine", np.ones, 1).restarts


@pytest.mark.parametrize("agent", [db.Window(1), db.Decay(0)])
def test_a_built_in_agent_can_be_made_to_restart(agent):
    setting, changed = db.Setting(prior_cov=1), dataclasses.replace(agent, restarts=True)
    assert list(db.expected(setting, changed).error) == list(db.expected(setting, db.ITL).error)
    assert changed.spelling is None


@pytest.mark.parametrize(
    ("built_in", "text"),
    [
        (db.ITL, "itl"),
        (db.FINETUNE, "finetune"),
        (db.Window(1), "window:1"),
        (db.Decay(1), "decay:1.0"),
        (db.Decay(0.1 + 0.2), "decay:0.30000000000000004"),
        (db.RandomWalk(), "walk"),
        (db.MeanReverting(0), "mean-reverting:0.0"),
    ],
)
def test_what_is_built_in_prints_and_parses_its_name(built_in, text):
    assert built_in.spelling == text
    assert built_in.parse(text) == built_in.parse(text.upper()) == built_in


def test_nothing_else_passes_for_what_is_built_in():
    class Mine(db.RandomWalk):
        pass

    own = db.Agent("JTL", np.ones), db.Agent("JTL", db.ITL.weights), db.Agent("x", db.JTL.weights)
    assert {each.spelling for each in (*own, Mine(), db.KernelDrift("walk", min))} == {None}


def test_seasons_are_a_sine_and_a_cosine_with_random_sizes():
    angle = 2 * np.pi * np.arange(1, 31) / 7.5
    waves = np.c_[np.cos(angle), np.sin(angle)]
    assert db.Seasonal(7.5).gram(30) == pytest.approx(waves @ waves.T)
    assert db.Drift.parse("Seasonal(p=12.0)").spelling == "seasonal:12"


def test_a_setting_takes_a_drift_by_name():
    assert db.Setting(drift="mean-reverting:0.7") == db.Setting(drift=db.MeanReverting(0.7))
    with pytest.raises(db.ParameterError, match="seasonal:P"):
        db.Setting(drift="seasonal:0")
