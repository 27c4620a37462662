"""Runs depend on the matrices alone, whichever eigenvectors LAPACK happens to return."""

from dataclasses import astuple

import numpy as np
import pytest

import driftbook as db
from driftbook_tools.measure import Runs, in_numpy
from small_cases import uneven_stream


def correlated(correlation, dim=5):
    """All but one of its eigenvalues are equal."""
    return correlation + (1 - correlation) * np.eye(dim)


SETTINGS = {
    "repeated": {"input_cov": correlated(0.3)},
    "nearly repeated": {"input_cov": correlated(0.3) + np.diag(np.arange(5) * 1e-10)},
    "population": {"input_cov": correlated(-0.2), "gradient": "population"},
    "singular": {"drift_cov": correlated(1), "prior_cov": correlated(-0.25)},
    "kernel": {"drift": db.KernelDrift("shared", lambda i, j: 1 + (i == j))},
    "fractional": {"drift": db.Fractional(1), "drift_cov": correlated(0.5)},
}


@pytest.fixture
def agree(monkeypatch):
    """Compare with a LAPACK that is as accurate, but works in a basis turned at random."""
    eigh, rng, calls = np.linalg.eigh, np.random.default_rng(0), []

    def other_eigh(matrix):
        calls.append(matrix)
        turn = np.linalg.qr(rng.normal(size=matrix.shape))[0]
        values, vectors = eigh(turn.mT @ matrix @ turn)
        return values, turn @ vectors

    def check(arrays):
        ours = arrays()
        monkeypatch.setattr(np.linalg, "eigh", other_eigh)
        for found, expected in zip(arrays(), ours, strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-11)
        assert calls

    return check


@pytest.mark.parametrize("name", SETTINGS)
def test_agents(agree, name):
    def arrays():
        setting = db.Setting(**SETTINGS[name], tasks=4, steps=5)
        yield from map(astuple, db.simulate_together(setting, [db.ITL, db.JTL], 3))
        yield from astuple(db.trajectories(setting, db.JTL, [0, 5], 3))
        yield db.simulate(setting, db.JTL, 3, optima=np.eye(4, 5)).error
        yield db.sample_optima(setting, 3)

    agree(lambda: list(arrays()))


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("make", [db.learners.Kalman, lambda _: db.learners.Adam()])
def test_learners(agree, make, noise):
    def arrays():
        setting = db.Setting(input_cov=correlated(0.3), tasks=4, steps=5, noise_std=noise)
        return astuple(db.simulate(setting, make(setting), 3))

    agree(arrays)


def test_the_checks_that_draw_for_themselves(agree):
    def arrays():
        runs = Runs(db.Setting(input_cov=correlated(0.3), tasks=2, steps=3), 1000)
        return [in_numpy.squared_residual(runs), in_numpy.lms_filter_error(runs)]

    agree(arrays)


def test_a_stream(agree):
    def arrays():
        options = {"step_size": 0.05, "steps": 4, "runs": 3}
        stream = uneven_stream()
        return [db.backtest(stream, db.JTL, **options).loss, stream.max_step_size(db.JTL)]

    agree(arrays)


def test_a_nearly_diagonal_matrix_gives_nearly_the_diagonals_runs():
    diagonal = db.Setting(input_cov=[1, 2, 1, 0.5])
    nearly = diagonal.replace(input_cov=diagonal.matrix("input_cov") + 1e-12)
    found, expected = (db.simulate(each, db.JTL, 3).error for each in (nearly, diagonal))
    np.testing.assert_allclose(found, expected, rtol=1e-9)
