import numpy as np
import pytest

import driftbook as db
from reference import AGENTS, TANGLED
from small_cases import SGD, uneven_stream

OPTIMA = np.random.default_rng(0).normal(size=(6, 3))
ON_STREAM = {"step_size": 0.08, "batch_size": 3, "steps": 6}
CASES = {
    "drift": (TANGLED.replace(drift=db.MeanReverting(0.6)), {}),
    "optima": (TANGLED, {"optima": OPTIMA}),
    "stream": (uneven_stream(), ON_STREAM),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("agent", AGENTS, ids=str)
def test_simulation_matches_the_exact_matrix_and_measures(agent, case):
    source, options = CASES[case]
    exact = db.loss_matrix(source, agent, **options)
    measured = db.loss_matrix(source, agent, 4000, **options)
    np.testing.assert_array_less(abs(measured.loss - exact.loss), 5 * measured.stderr)
    assert abs(measured.forgetting - exact.forgetting) < 5 * measured.forgetting_stderr
    gap = measured.backward_transfer - exact.backward_transfer
    assert abs(gap) < 5 * measured.backward_transfer_stderr


@pytest.mark.parametrize("case", CASES)
def test_a_learner_has_the_matrix_of_its_runs(case):
    source, options = CASES[case]
    loss = db.loss_matrix(source, SGD(db.ITL), 9, 2, **options).loss
    if case == "stream":
        past = db.backtest(source, db.ITL, runs=9, seed=2, **options).past_loss
    else:
        past = db.simulate(source, db.ITL, 9, 2, **options).past_error.mean(axis=0)
    np.testing.assert_allclose([row[: k + 1].mean() for k, row in enumerate(loss)], past)


def test_an_agent_that_reaches_each_optimum_forgets_by_the_drift():
    # After task k the loss on task j is then |k − j| Tr ΣxΣΔ / 2.
    found = db.loss_matrix(db.Setting(noise_std=0, tasks=4), db.FINETUNE, steps=10**4)
    np.testing.assert_allclose(found.loss, 2.5 * abs(np.arange(4) - np.c_[:4]), atol=1e-12)
    assert (found.forgetting, found.backward_transfer) == pytest.approx((5, -5))


def test_forgetting_counts_from_the_best_moment_since_the_task_was_learnt(monkeypatch):
    loss = np.array([[5.0, 0, 0], [2, 4, 0], [6, 3, 1]])
    monkeypatch.setattr(
        "driftbook.questions.problem.in_setting.expected_loss_matrix", lambda *_: loss
    )
    found = db.loss_matrix(TANGLED, db.JTL)
    assert found.forgetting == ((6 - 2) + (3 - 4)) / 2
    assert found.backward_transfer == ((5 - 6) + (4 - 3)) / 2


@pytest.mark.parametrize("runs", [None, 9])
def test_one_task_has_no_forgetting_to_measure(runs):
    found = db.loss_matrix(TANGLED.replace(tasks=1), db.JTL, runs)
    assert found.loss.shape == (1, 1)
    assert np.isnan([found.forgetting, found.backward_transfer]).all()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((TANGLED, SGD()), {}, "runs must be given"),
        ((TANGLED.replace(tasks=5000), db.JTL, 1000), {}, "tasks²"),
        ((uneven_stream(), db.JTL), {"steps": 5}, "step_size"),
        ((uneven_stream(), db.JTL, 9), {"steps": 1, "step_size": 5}, "largest stable"),
        ((uneven_stream(), db.JTL), ON_STREAM | {"optima": OPTIMA}, "optima"),
    ],
)
def test_bad_input_is_refused(arguments, options, message):
    with pytest.raises(db.ParameterError, match=message):
        db.loss_matrix(*arguments, **options)


@pytest.mark.parametrize("agent", [db.FINETUNE, db.JTL], ids=str)
def test_a_target_far_from_zero_costs_no_digits(agent):
    # The stream has an intercept, and so many steps forget the start.
    near, far = (
        db.loss_matrix(uneven_stream(offset), agent, step_size=0.02, steps=20_000).loss
        for offset in (0, 1e8)
    )
    np.testing.assert_allclose(far[1:], near[1:], rtol=1e-5)
