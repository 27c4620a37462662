import dataclasses
import pickle
import subprocess
import sys

import numpy as np
import pytest

import driftbook as db
from reference import TANGLED


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("dim", bad) for bad in (0, 2.5, True, "5", 10**6)),
        *(("steps", bad) for bad in (-1, np.nan, np.inf, 10**400)),
        *(("noise_std", bad) for bad in (-1, np.nan, None, 1j)),
        *(("input_cov", bad) for bad in (0, [1, -1], [[1, 1], [1, 1]], "1", [], [[[1]]])),
        *(("drift_cov", bad) for bad in ([[1, 2], [0, 1]], [[1, 2], [2, 1]], [[1], [1, 2]])),
        ("prior_cov", [1, np.nan]),
        ("prior_cov", [[1, 0, 0], [0, 1, 0]]),
        ("step_size", 0),
        ("gradient", "exact"),
        ("drift", "stroll"),
        ("drift", 0.5),
    ],
)
def test_a_bad_value_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        db.Setting(**{name: value})


def test_a_covariance_sets_the_dimension_or_must_match_it():
    assert db.Setting(drift_cov=[1, 2]).dim == 2
    with pytest.raises(ValueError, match=r"drift_cov.*size 3.*dim"):
        db.Setting(dim=3, drift_cov=[1, 2])
    with pytest.raises(ValueError, match=r"prior_cov.*input_cov"):
        db.Setting(input_cov=[1, 2], prior_cov=[1, 2, 3])


def test_a_setting_is_an_immutable_value():
    diagonal = np.array([1.0, 2.0])
    setting = db.Setting(input_cov=diagonal)
    diagonal[0] = 9
    assert setting == db.Setting(input_cov=[1, 2]) == pickle.loads(pickle.dumps(setting))
    assert hash(setting) == hash(db.Setting(input_cov=(1, 2)))
    with pytest.raises(dataclasses.FrozenInstanceError):
        setting.steps = 3


@pytest.mark.parametrize("gradient", ["sampled", "population"])
def test_the_edge_is_where_the_second_moments_stop_contracting(gradient):
    setting = TANGLED.replace(gradient=gradient)
    inputs, eta = setting.matrix("input_cov"), setting.max_step_size
    keep = np.eye(3) - eta * inputs
    noise = np.kron(inputs, inputs) + np.outer(inputs, inputs)
    step = np.kron(keep, keep) + (gradient == "sampled") * eta**2 / setting.batch_size * noise
    assert abs(np.linalg.eigvals(step)).max() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("run", [db.expected, db.simulate, db.winning_durations])
def test_an_unstable_step_is_refused_with_the_largest_stable_one(run):
    with pytest.raises(db.UnstableError, match=r"step_size.*0\.0066592"):
        run(db.Setting(input_cov=[1, 100], batch_size=1, step_size=0.007), db.JTL)
    with pytest.raises(db.UnstableError):
        run(db.Setting(step_size=0.8), db.JTL)  # the edge itself


def test_the_isotropic_stand_in_keeps_the_traces():
    plain = TANGLED.isotropic()
    assert plain.is_isotropic
    assert not TANGLED.is_isotropic
    for name in ("drift_cov", "prior_cov"):
        traces = [np.trace(s.matrix("input_cov") @ s.matrix(name)) for s in (plain, TANGLED)]
        assert traces[0] == pytest.approx(traces[1])


def test_the_science_imports_no_press_and_compiles_nothing():
    script = """
import sys, driftbook
assert "numba" not in sys.modules
driftbook.refit, driftbook.simulate
from driftbook.simulation import kernels
assert not any(getattr(each, "signatures", None) for each in vars(kernels).values())
assert not {"matplotlib", "IPython", "papermill", "driftbook_tools"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_named_spectrum_keeps_its_name_and_follows_the_dimension():
    setting = db.Setting(dim=3, input_cov="Power_Law:1.0", drift_cov="geometric:.5")
    assert (setting.input_cov, setting.drift_cov) == ("power-law:1", "geometric:0.5")
    listed = db.Setting(input_cov=[1, 1 / 2, 1 / 3, 1 / 4], drift_cov=[1, 1 / 2, 1 / 4, 1 / 8])
    errors = (db.expected(each, db.JTL).error for each in (setting.replace(dim=4), listed))
    np.testing.assert_allclose(*errors, rtol=1e-14)


@pytest.mark.parametrize("text", ["power-law", "power-law:-1", "zipf:1", "geometric:1e-9", "1"])
def test_a_bad_named_spectrum_is_refused(text):
    with pytest.raises(db.ParameterError, match="input_cov"):
        db.Setting(input_cov=text)
