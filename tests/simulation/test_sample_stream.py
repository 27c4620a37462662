import numpy as np
import pytest

import driftbook as db

SETTING = db.Setting(input_cov=[[2, 0.8], [0.8, 1]], drift_cov=[0.1, 0.02], noise_std=0.5, tasks=4)


def test_its_optima_are_those_of_the_simulation():
    stream = db.sample_stream(SETTING.replace(noise_std=0), rows=5, seed=7)
    fits = [np.linalg.lstsq(stream.x[rows], stream.y[rows])[0] for rows in stream.training_rows]
    assert fits == pytest.approx(db.sample_optima(SETTING, seed=7)[0])
    assert [len(rows) for rows in stream.scoring_rows] == [2] * 4


def test_a_seed_decides_it():
    first, again, other = (db.sample_stream(SETTING, 4, seed) for seed in (1, 1, 2))
    assert (first.y == again.y).all()
    assert not np.isin(first.x, other.x).any()


def test_refit_on_it_has_the_expected_loss():
    streams = (db.sample_stream(SETTING, 14, seed) for seed in range(500))
    losses = np.array([db.refit(each, db.Window(2), penalty=0).loss for each in streams])
    exact = db.refit_error(SETTING, db.Window(2), 14).next + SETTING.noise_std**2 / 2
    assert (abs(losses.mean(axis=0) - exact) < 4 * losses.std(axis=0) / len(losses) ** 0.5).all()


@pytest.mark.parametrize(("rows", "words"), [(1, "holds half"), (10**12, "at most 50,000,000")])
def test_a_stream_that_cannot_be_drawn_is_refused(rows, words):
    with pytest.raises(db.ParameterError, match=words):
        db.sample_stream(SETTING, rows)
