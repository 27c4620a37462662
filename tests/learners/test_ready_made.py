import copy
import itertools

import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.neural_network import MLPRegressor

import driftbook as db
from driftbook import learners
from reference import TANGLED
from small_cases import uneven_stream

REFERENCE = db.Setting()


def fed(learner, x, y, step_size, begins=(0,)):
    """Feed one run its batches by hand, from zero; return the weights after each."""
    learner.theta, learner.rng = np.zeros((1, x.shape[-1])), np.random.default_rng(0)
    learner.setting, seen = None, []
    learner.start()
    for t in range(len(x)):
        if t in begins:
            learner.begin_task(begins.index(t) + 1)
        learner.step(x[None, t], y[None, t], step_size)
        seen.append(learner.theta[0].copy())
    return np.array(seen)


def batches(steps=30, batch=4, dim=3):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(steps, batch, dim)) * np.arange(1, dim + 1)
    return x, x.sum(axis=-1) + rng.normal(size=(steps, batch))


@pytest.mark.parametrize(
    ("learner", "agent"),
    [
        (learners.SGD(), db.FINETUNE),
        (learners.Momentum(0), db.FINETUNE),
        (learners.Anchor(0), db.FINETUNE),
        (learners.EWC(0), db.FINETUNE),
        (learners.WeightAverage(0), db.FINETUNE),
        (learners.DecayingStep(1e30), db.FINETUNE),
        (learners.ReplayBuffer(5, share=0), db.FINETUNE),
        (learners.ShrinkAndPerturb(1, 0), db.FINETUNE),
        (learners.ShrinkAndPerturb(0, 0), db.ITL),
    ],
    ids=str,
)
def test_each_has_a_limit_in_which_it_is_an_agent(learner, agent):
    setting = TANGLED.replace(prior_cov=0)
    ours, theirs = (db.simulate(setting, each, 20).error for each in (learner, agent))
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)


def test_shrinking_to_nothing_and_perturbing_is_a_restart_from_a_prior():
    setting = REFERENCE.replace(prior_cov=4, tasks=3)
    measured = db.simulate(setting, learners.ShrinkAndPerturb(0, 2), 2000)
    assert np.all(abs(measured.mean - db.expected(setting, db.ITL).error) < 5 * measured.stderr)


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        (learners.Momentum(0.7), {"solver": "sgd", "momentum": 0.7, "nesterovs_momentum": False}),
        (learners.Adam(0.8, 0.99, 1e-30), {"beta_1": 0.8, "beta_2": 0.99, "epsilon": 1e-30}),
    ],
    ids=str,
)
def test_the_optimisers_against_scikit_learn(learner, options):
    x, y = batches()
    theirs = MLPRegressor(hidden_layer_sizes=(), alpha=0, learning_rate_init=0.03, **options)
    theirs.partial_fit(x[0], y[0])  # only to make its weights, which are then reset
    del theirs._optimizer
    theirs.coefs_[0][:] = theirs.intercepts_[0][:] = 0
    for inputs, labels in zip(x, y, strict=True):
        theirs.partial_fit(inputs, labels)
    ours = fed(learner, np.dstack([x, np.ones_like(y)]), y, 0.03)[-1]
    np.testing.assert_allclose(ours, np.append(theirs.coefs_, theirs.intercepts_), rtol=1e-9)


def test_a_step_of_one_over_t_is_the_running_mean_of_each_task():
    y = np.random.default_rng(0).normal(size=(20, 1))
    seen = fed(learners.DecayingStep(1), np.ones((20, 1, 1)), y, 1, begins=(0, 12))
    np.testing.assert_allclose(seen[[11, 19], 0], [y[:12].mean(), y[12:].mean()])


def test_the_average_is_a_filter_of_the_iterates_of_sgd():
    plain, averaged = (
        fed(each, *batches(), 0.03) for each in (learners.SGD(), learners.WeightAverage(0.9))
    )
    np.testing.assert_allclose(averaged, lfilter([0.1], [1, -0.9], plain, axis=0))


@pytest.mark.parametrize("kind", [learners.Anchor, learners.EWC])
def test_a_penalty_settles_at_the_ridge_solution_about_the_last_task(kind):
    x, y = batches(steps=2, batch=30)
    x, y = x.repeat(600, axis=0), (y * [[1], [-2]]).repeat(600, axis=0)
    anchor = np.linalg.lstsq(x[0], y[0])[0]
    pull = np.diag(0.7 * ((x[0] ** 2).mean(axis=0) if kind is learners.EWC else np.ones(3)))
    ridge = np.linalg.solve(x[-1].T @ x[-1] / 30 + pull, x[-1].T @ y[-1] / 30 + pull @ anchor)
    np.testing.assert_allclose(fed(kind(0.7), x, y, 0.07, begins=(0, 600))[-1], ridge)


def test_the_buffer_replays_every_earlier_sample_equally_often():
    runs, learner = 20_000, learners.ReplayBuffer(5, share=1)
    learner.theta, learner.rng = np.zeros((runs, 1)), np.random.default_rng(0)
    learner.start()
    for t in range(6):  # sample n has the label n
        learner.step(np.ones((runs, 3, 1)), np.tile(3.0 * t + np.arange(3), (runs, 1)), 0)
    learner.step(np.ones((runs, 1, 1)), np.zeros((runs, 1)), 1)  # jumps to the replayed label
    counts = np.bincount(learner.theta[:, 0].astype(int), minlength=18)
    assert np.all(abs(counts - runs / 18) < 5 * np.sqrt(runs / 18))


@pytest.mark.parametrize(
    ("drift", "start"),
    [
        *itertools.product([db.RandomWalk(), db.MeanReverting(0.6)], [0, [2, 0.5, 1]]),
        *itertools.product([db.Trend(), db.Seasonal(5), db.Fractional(0.8)], [0]),
    ],
    ids=str,
)
def test_kalman_is_the_posterior_mean_given_all_samples_at_once(drift, start):
    setting, (x, y) = TANGLED.replace(drift=drift, tasks=3), batches(steps=6, batch=2)
    prior = np.kron(drift.gram(3), setting.matrix("drift_cov"))
    fading = getattr(drift, "a", 1) ** np.arange(1, 4)
    prior += np.kron(np.outer(fading, fading), start * np.eye(3))
    design = np.einsum("nk,nd->nkd", np.eye(3).repeat(4, axis=0), x.reshape(12, 3)).reshape(12, 9)
    labels = design @ prior @ design.T + setting.noise_std**2 * np.eye(12)
    posterior = prior @ design.T @ np.linalg.solve(labels, y.ravel())
    seen = fed(learners.Kalman(setting, start), x, y, 1, begins=(0, 2, 4))
    np.testing.assert_allclose(seen[-1], posterior[-3:])


def test_kalman_believes_what_it_was_told_wherever_it_runs():
    """Told that nothing drifts, it stays at zero, where it is sure that the optimum is."""
    sure = learners.Kalman(REFERENCE.replace(drift_cov=0))
    assert not db.trajectories(REFERENCE.replace(prior_cov=9), sure, [0, 20], 5).iterates.any()
    truthful = db.simulate(REFERENCE, learners.Kalman(REFERENCE), 50).error.mean()
    for belief in ({"noise_std": 10}, {"drift": db.MeanReverting(0)}):
        misled = learners.Kalman(REFERENCE.replace(**belief))
        assert db.simulate(REFERENCE, misled, 50).error.mean() > 2 * truthful


@pytest.mark.parametrize("drift_cov", [1, [1, 0, 1e-3, 0, 1], 0])
def test_without_noise_kalman_knows_the_optimum_once_it_has_seen_enough(drift_cov):
    setting = REFERENCE.replace(noise_std=0, drift_cov=drift_cov, tasks=30, steps=40)
    assert db.trajectories(setting, learners.Kalman(setting), [2, 39], 50).loss.max() < 1e-12


def test_under_other_drifts_kalman_refuses_a_prior_and_tasks_that_it_was_not_told_of():
    trend = REFERENCE.replace(drift=db.Trend(), tasks=2)
    with pytest.raises(db.ParameterError, match="prior must be 0 under a steady trend"):
        learners.Kalman(trend, 1)
    with pytest.raises(db.ParameterError, match="number of tasks"):
        db.simulate(trend.replace(tasks=3), learners.Kalman(trend), 2)


@pytest.mark.parametrize(
    ("kind", "named"),
    [
        (learners.Momentum, "beta"),
        (learners.Adam, "beta1"),
        (learners.DecayingStep, "halved_at"),
        (learners.WeightAverage, "decay"),
        (learners.EWC, "strength"),
        (learners.ShrinkAndPerturb, "shrink"),
        (learners.ReplayBuffer, "size"),
        (learners.Kalman, "setting"),
    ],
)
def test_a_bad_option_is_refused(kind, named):
    with pytest.raises(db.ParameterError, match=named):
        kind(-1)


@pytest.mark.parametrize("angle", [0, 0.5])
def test_kalman_does_not_depend_on_the_units_of_the_inputs(angle):
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    inputs, drift = (turn * scales @ turn.T for scales in ([5e5, 1e-6], [2e-6, 1e6]))
    even = db.Setting(dim=2, noise_std=0.1)
    uneven = even.replace(input_cov=inputs, drift_cov=drift)
    found, floor = (db.simulate(s, learners.Kalman(s), 500).error.mean(1) for s in (uneven, even))
    np.testing.assert_allclose(found, floor, rtol=1e-4)


@pytest.mark.parametrize("noise_std", [0, 0.1])
@pytest.mark.parametrize("drift_cov", [0, 1e-20])
def test_from_a_vague_prior_and_without_drift_kalman_is_least_squares(noise_std, drift_cov):
    x, y = batches(steps=200)
    y = x.sum(axis=-1) + noise_std * (y - x.sum(axis=-1))
    vague = learners.Kalman(db.Setting(drift_cov=drift_cov, noise_std=noise_std), prior=1e8)
    fit = np.linalg.lstsq(x.reshape(-1, 3), y.ravel())[0]
    np.testing.assert_allclose(fed(vague, x, y, 1, begins=range(200))[-1], fit, rtol=1e-4)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (learners.Kalman(REFERENCE), "runs × dim² for Kalman"),
        (learners.Predictive(), "runs × dim² for Predictive"),
        (learners.ReplayBuffer(1000), r"runs × size × \(dim \+ 1\) for ReplayBuffer"),
    ],
    ids=str,
)
def test_a_state_too_large_is_refused_before_anything_is_drawn(learner, message, monkeypatch):
    monkeypatch.setattr("driftbook.simulation.gaussian.Runner", None)
    with pytest.raises(db.ParameterError, match=message):
        db.simulate(db.Setting(dim=2000), learner)
    wide = db.Stream(np.ones((2, 2000)), [0, 1], [0, 1])
    with pytest.raises(db.ParameterError, match=message):
        db.backtest(wide, learner, step_size=1e-4, steps=1, runs=1000)


def test_a_prior_must_be_a_covariance_of_the_right_size():
    with pytest.raises(db.ParameterError, match="prior must be positive"):
        learners.Kalman(REFERENCE, -1)
    with pytest.raises(db.ParameterError, match="prior must be a number or of size 3"):
        db.backtest(
            uneven_stream(), learners.Kalman(REFERENCE, [1, 1]), step_size=0.1, steps=1, runs=2
        )


@pytest.mark.parametrize("name", sorted(set(learners.__all__) - {"gradient"}))
def test_the_replay_is_part_of_the_name_and_of_what_is_equal(name):
    plain = getattr(learners, name)(*[REFERENCE] * (name == "Kalman"))
    same, joint = copy.deepcopy(plain), copy.copy(plain)
    joint.replay = db.JTL
    assert plain == same != joint
    assert "replay" not in plain.name
    assert joint.name.startswith(f"{name}(")
    assert joint.name.endswith("replay=JTL)")
    assert {plain: 1, joint: 2}[same] == 1


def test_other_options_make_another_learner():
    made = [learners.Anchor(), learners.EWC(), learners.Anchor(1), learners.Kalman(TANGLED)]
    made += [learners.Kalman(REFERENCE), learners.Kalman(REFERENCE, 1)]
    assert len(set(made)) == 6
    assert [each.name for each in made[-2:]] == ["Kalman", "Kalman(prior=1.0)"]


@pytest.mark.parametrize("units", [[1e6, 1, 1e-6], [1e-8] * 3])
def test_kalman_on_a_stream_does_not_depend_on_the_units_of_the_features(units):
    def loss(scales):
        rows = uneven_stream()
        stream = db.Stream(rows.x * scales, rows.y, rows.task)
        kalman = learners.Kalman(db.Setting(drift_cov=scales**-2.0, noise_std=0.1))
        return db.backtest(stream, kalman, step_size=1, steps=9, runs=5).loss

    np.testing.assert_allclose(loss(np.array(units)), loss(np.ones(3)), rtol=1e-9)
