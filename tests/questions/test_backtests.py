import itertools

import numpy as np
import pytest
from sklearn.linear_model import SGDRegressor

import driftbook as db
from reference import AGENTS, TANGLED, assert_mean_is, root, weights

SGD = {"step_size": 0.03, "batch_size": 3, "steps": 13}


def awkward_stream(seed=0, tasks=4, rows=14):
    """Binary, heavy-tailed and collinear inputs that differ by task, with the rows shuffled."""
    rng = np.random.default_rng(seed)
    task = np.concatenate([np.arange(tasks), rng.permutation(np.arange(tasks * rows) % tasks)])
    heavy, coin = rng.standard_t(4, len(task)) * (1 + task) / 4, rng.random(len(task)) < 0.3
    x = np.column_stack([np.ones(len(task)), heavy, coin, 1 - coin, task / 3])
    y = heavy * np.cos(task) + np.abs(heavy) + coin + rng.normal(size=len(task))
    return db.Stream(x, y, task, held_out=np.arange(len(task)) % 3 == 0)


STREAM = awkward_stream()


def scores(result):
    return np.concatenate([result.loss, result.next_loss, result.past_loss])


def stepped(stream, agent, step_size, batch_size, steps):
    """Step the mean and covariance of the weights, with a sum over the rows at every step."""

    def loss(j):
        rows = stream.held_out & (stream.task == j)
        x, y = stream.x[rows], stream.y[rows]
        return np.mean((x @ mean - y) ** 2 + ((x @ cov) * x).sum(axis=1)) / 2

    current, upcoming, past = np.zeros(stream.tasks), [], []
    for k in range(stream.tasks):
        if k == 0 or agent.restarts:
            mean, cov = np.zeros(stream.dim), np.zeros((stream.dim, stream.dim))
        rows = ~stream.held_out & (stream.task <= k)
        x, y, task = stream.x[rows], stream.y[rows], stream.task[rows]
        chance = (weights(agent, k + 1) / np.bincount(task))[task]
        inputs = x.T * chance @ x
        keep = np.eye(stream.dim) - step_size * inputs
        for _ in range(steps):
            current[k] += loss(k) / steps
            residual = x @ mean - y
            gradient = chance * residual @ x
            squares = residual**2 + ((x @ cov) * x).sum(axis=1)
            shake = x.T * (chance * squares) @ x - np.outer(gradient, gradient)
            cov = keep @ cov @ keep + step_size**2 / batch_size * (shake - inputs @ cov @ inputs)
            mean = mean - step_size * gradient
        upcoming += [loss(j) for j in range(k + 1, stream.tasks)][:1]
        past.append(np.mean([loss(j) for j in range(k + 1)]))
    return np.concatenate([current, upcoming, past])


@pytest.mark.parametrize(
    ("share", "batch_size", "steps"), [(0.3, 1, 1), (0.999, 1, 37), (0.9, 50, 64), (1e-12, 3, 7)]
)
@pytest.mark.parametrize("agent", AGENTS, ids=str)
def test_it_equals_the_step_by_step_recursion(agent, share, batch_size, steps):
    step_size = share * STREAM.max_step_size(agent, batch_size)
    sgd = {"step_size": step_size, "batch_size": batch_size, "steps": steps}
    found = db.backtest(STREAM, agent, **sgd)
    np.testing.assert_allclose(scores(found), stepped(STREAM, agent, **sgd), rtol=1e-10)
    assert not found.stderr.any()


def test_it_equals_the_mean_over_every_possible_run():
    x, y = np.array([[1, 2.0], [1, -1], [0.5, 0]]), np.array([1, 0, 3.0])
    losses = []
    for batches in itertools.product(itertools.product(range(3), repeat=2), repeat=3):
        theta = np.zeros(2)
        for batch in map(list, batches):
            theta = theta - 0.2 * (x[batch] @ theta - y[batch]) @ x[batch] / 2
        losses.append(np.mean((x @ theta - y) ** 2) / 2)
    found = db.backtest(
        db.Stream(x, y, ["a", "a", "a"]), db.JTL, step_size=0.2, batch_size=2, steps=3
    )
    assert found.past_loss[0] == pytest.approx(np.mean(losses), rel=1e-13)


@pytest.mark.parametrize("agent", AGENTS, ids=str)
def test_on_rows_with_gaussian_moments_it_equals_the_gaussian_solver(agent):
    # The three-point Gauss-Hermite rule has a Gaussian's moments up to the fifth.
    nodes = np.array(list(itertools.product([-(3**0.5), 0, 0, 0, 0, 3**0.5], repeat=4)))
    setting, optima = TANGLED.replace(prior_cov=0), np.random.default_rng(1).normal(size=(6, 3))
    x, noise = nodes[:, :3] @ root(setting.matrix("input_cov")).T, setting.noise_std * nodes[:, 3]
    stream = db.Stream(
        np.tile(x, (6, 1)), (optima @ x.T + noise).ravel(), np.arange(6).repeat(6**4)
    )
    assert stream.max_step_size(agent, 3) == pytest.approx(setting.max_step_size, rel=1e-12)
    for steps in (7, 10**12):
        found = db.backtest(stream, agent, step_size=setting.step_size, batch_size=3, steps=steps)
        exact = db.expected(setting.replace(steps=steps), agent, optima=optima)
        np.testing.assert_allclose(found.loss - 0.7**2 / 2, exact.error, rtol=1e-10)
        np.testing.assert_allclose(found.past_loss - 0.7**2 / 2, exact.past_error, rtol=1e-10)


def test_on_a_large_gaussian_stream_it_agrees_with_the_gaussian_solver():
    setting, rng = db.Setting(dim=3, tasks=3), np.random.default_rng(2)
    optima, task, found = rng.normal(size=(3, 3)), np.arange(3).repeat(8000), []
    for _ in range(25):
        x = rng.normal(size=(len(task), 3))
        y = (x * optima[task]).sum(axis=1) + rng.normal(size=len(task))
        stream = db.Stream(x, y, task, held_out=np.arange(len(task)) % 2 == 0)
        found.append(db.backtest(stream, db.JTL, step_size=0.05, batch_size=4, steps=20).loss)
    assert_mean_is(np.array(found), db.expected(setting, db.JTL, optima=optima).error + 0.5)


def test_against_the_sgd_of_scikit_learn():
    rng, losses = np.random.default_rng(3), []
    for _ in range(300):
        model = SGDRegressor(
            penalty=None, fit_intercept=False, learning_rate="constant", eta0=0.03, shuffle=False
        )
        for training, scoring in zip(STREAM.training_rows, STREAM.scoring_rows[1:], strict=False):
            rows = rng.choice(training, 40)
            model.partial_fit(STREAM.x[rows], STREAM.y[rows])
            losses.append(np.mean((STREAM.x[scoring] @ model.coef_ - STREAM.y[scoring]) ** 2) / 2)
    exact = db.backtest(STREAM, db.FINETUNE, step_size=0.03, steps=40).next_loss
    assert_mean_is(np.reshape(losses, (300, -1)), exact)


def test_the_moments_of_the_iterate_score_any_rows():
    result = db.backtest(STREAM, db.Window(2), **SGD)
    u = np.column_stack([STREAM.x, STREAM.y])[STREAM.scoring_rows[2]]
    found = [
        (u @ z * u).sum(axis=1).mean() / 2 for z in (result.mean_moment[2], result.end_moment[1])
    ]
    assert found == pytest.approx([result.loss[2], result.next_loss[1]], rel=1e-12)


def test_a_target_far_from_zero_loses_no_digits():
    stream = db.Stream(STREAM.x[:, :3], STREAM.y + 1e6, STREAM.task, STREAM.held_out)
    sgd = {"step_size": 0.1, "batch_size": 2, "steps": 1000}
    found = db.backtest(stream, db.JTL, **sgd)
    np.testing.assert_allclose(scores(found), stepped(stream, db.JTL, **sgd), rtol=1e-8)


@pytest.mark.parametrize("agent", [db.ITL, db.JTL], ids=str)
def test_directions_that_no_row_excites_stay_put_for_ever(agent):
    long, longest = (db.backtest(STREAM, agent, **SGD | {"steps": n}) for n in (10**6, 10**15))
    np.testing.assert_allclose(longest.next_loss, long.next_loss, rtol=1e-7)


def test_an_unstable_step_is_refused_with_the_largest_stable_one():
    edge = STREAM.max_step_size(db.JTL, 3)
    for runs in (None, 10):
        with pytest.raises(db.UnstableError, match=f"below {edge:.8g}, the largest stable"):
            db.backtest(STREAM, db.JTL, **SGD | {"step_size": edge}, runs=runs)


def test_too_many_features_are_refused_by_naming_runs():
    stream = db.Stream(np.eye(41), np.ones(41), np.zeros(41))
    with pytest.raises(db.ParameterError, match=r"at most 40 features.*runs="):
        db.backtest(stream, db.JTL, **SGD)


def test_runs_take_many_hundreds_of_features():
    # Each task has one row, of length 1, which a step of size 1 fits exactly.
    stream = db.Stream(np.eye(2, 800), [2, 4], [1, 2])
    found = db.backtest(stream, db.ITL, step_size=1, steps=2, runs=2)
    assert found.loss == pytest.approx([2**2 / 4, 4**2 / 4])


@pytest.mark.parametrize(
    "bad", [{"step_size": 0}, {"step_size": "a"}, {"batch_size": 0.5}, {"steps": 0}, {"runs": 0}]
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(db.ParameterError, match=f"^{next(iter(bad))} must"):
        db.backtest(STREAM, db.JTL, **SGD | bad)
