import numpy as np
import pytest

import driftbook as db
from driftbook.simulation.rows import run_stream
from reference import AGENTS, assert_mean_is
from small_cases import SGD, uneven_stream

OPTIONS = {"step_size": 0.08, "batch_size": 3, "steps": 6}
STREAM = uneven_stream()


@pytest.mark.parametrize("agent", AGENTS, ids=str)
def test_the_three_scores_match_the_exact_backtest(agent):
    runs = run_stream(STREAM, agent, **OPTIONS, runs=4000, seed=0)
    exact = db.backtest(STREAM, agent, **OPTIONS)
    for name in ("loss", "next_loss", "past_loss"):
        assert_mean_is(getattr(runs, name), getattr(exact, name))


@pytest.mark.parametrize("agent", AGENTS, ids=str)
def test_an_agent_is_plain_sgd_on_the_same_rows_in_strides_of_any_length(agent, monkeypatch):
    whole = run_stream(STREAM, agent, **OPTIONS, runs=5, seed=1)
    monkeypatch.setattr("driftbook.simulation.rows._NUMBERS_AT_ONCE", 240)  # four steps, then two
    in_parts = run_stream(STREAM, SGD(agent), **OPTIONS, runs=5, seed=1)
    for found, expected in zip(whole, in_parts, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-12)


def test_the_scores_and_moments_are_those_of_the_rows_one_by_one():
    seen = []

    class Watched(SGD):
        def step(self, x, y, step_size):
            assert self.setting is None
            assert not np.isin(x[..., 1], STREAM.x[STREAM.held_out, 1]).any()
            seen.append(self.theta.copy())
            super().step(x, y, step_size)

    runs = run_stream(STREAM, Watched(db.JTL), **OPTIONS, runs=5, seed=0)
    path = np.reshape(seen, (4, 6, 5, 3))
    np.testing.assert_array_equal(runs.weights[:, :-1], path[1:, 0].swapaxes(0, 1))

    def loss(theta, task):
        rows = STREAM.held_out & (STREAM.task == task)
        return ((theta @ STREAM.x[rows].T - STREAM.y[rows]) ** 2).mean(axis=-1) / 2

    for k in range(4):
        end = runs.weights[:, k]
        np.testing.assert_allclose(runs.loss[:, k], loss(path[k], k).mean(axis=0))
        past = np.mean([loss(end, j) for j in range(k + 1)], axis=0)
        np.testing.assert_allclose(runs.past_loss[:, k], past)
        if k < 3:
            np.testing.assert_allclose(runs.next_loss[:, k], loss(end, k + 1))
        u = np.column_stack([STREAM.x, STREAM.y - STREAM.x @ STREAM.centre])[STREAM.scoring_rows[0]]
        for moment, theta in ((runs.centred_mean[k], path[k]), (runs.centred_end[k], end)):
            assert ((u @ moment) * u).sum(axis=1).mean() / 2 == pytest.approx(loss(theta, 0).mean())


def test_a_target_far_from_zero_costs_no_digits():
    options = OPTIONS | {"steps": 5000, "runs": 2, "seed": 0}
    near, far = (run_stream(uneven_stream(shift), db.JTL, **options) for shift in (0, 1e8))
    np.testing.assert_allclose(far.past_loss[:, -1], near.past_loss[:, -1], rtol=1e-5)


@pytest.mark.parametrize("agent", [db.JTL, SGD()], ids=str)
@pytest.mark.parametrize("steps", [6, 2000])
def test_divergence_is_reported_where_stability_is_not_known(agent, steps, monkeypatch):
    monkeypatch.setattr(db.Stream, "is_solvable", False)
    with pytest.raises(db.DivergedError, match="step_size 5"):
        run_stream(STREAM, agent, step_size=5, batch_size=1, steps=steps, runs=3, seed=0)
