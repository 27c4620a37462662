import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm

import driftbook as db
from driftbook.learners import Kalman, Predictive
from driftbook.learners.predictive import RATIOS
from small_cases import uneven_stream


@pytest.mark.parametrize("drift_cov", [0.01, 0.1, 1])
def test_it_is_within_a_tenth_of_the_floor_over_a_hundredfold_range_of_drift(drift_cov):
    setting = db.Setting(drift_cov=drift_cov, tasks=30, steps=5)
    ours, floor = (
        db.simulate(setting, each, 200).error[:, -1] for each in (Predictive(), Kalman(setting))
    )
    margin = 1.1 * floor - ours
    assert margin.mean() > 3 * margin.std() / np.sqrt(len(margin))


def test_it_is_the_posterior_mean_given_all_samples_with_the_noise_integrated_numerically():
    rng, learner = np.random.default_rng(0), Predictive()
    x, y = 3 * rng.normal(size=(3, 4, 2)), rng.normal(size=(3, 4)) + np.arange(3)[:, None]
    learner.theta = np.zeros((1, 2))
    learner.start()
    for k in range(3):
        learner.begin_task(k + 1)
        learner.step(x[None, k], y[None, k], 1)

    inputs, task = x.reshape(12, 2), np.arange(1, 4).repeat(4)
    noises, means, evidence = np.geomspace(1e-4, 1e3, 2000)[:, None], [], []
    for size in RATIOS / np.mean(np.sum(x[0] ** 2, axis=1)):
        labels = size * np.minimum.outer(task, task) * (inputs @ inputs.T) + np.eye(12)
        means.append(size * (inputs.T * task) @ np.linalg.solve(labels, y.ravel()))
        variances, axes = np.linalg.eigh(labels)
        densities = norm.logpdf(y.ravel() @ axes, scale=noises * np.sqrt(variances))
        evidence.append(logsumexp(densities.sum(axis=1)))
    np.testing.assert_allclose(learner.theta[0], softmax(evidence) @ means, rtol=1e-8)


def test_the_units_of_inputs_and_labels_do_not_matter_and_zeros_do_no_harm():
    rows = uneven_stream()
    first = rows.task == 0

    def loss(x_unit, y_unit):
        stream = db.Stream(x_unit * rows.x * ~first[:, None], y_unit * rows.y * ~first, rows.task)
        return db.backtest(stream, Predictive(), step_size=1, steps=9, runs=5).loss / y_unit**2

    np.testing.assert_allclose(loss(1e6, 1e-4), loss(1, 1), rtol=1e-7)
