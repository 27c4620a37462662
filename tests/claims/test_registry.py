import dataclasses
import subprocess
import sys

import numpy as np
import pytest

import driftbook as db
from driftbook import paper
from driftbook.exact import solver as exact
from driftbook.simulation import kernels, runner
from driftbook_tools.claims import CLAIMS, Checker, Verdict, instability, proofs, transient
from driftbook_tools.claims.model import POPULATION, REFERENCE, Identity, Proof
from driftbook_tools.claims.threshold import TWO_CROSSINGS
from reference import NO_CROSSING, TANGLED


@pytest.fixture(scope="module")
def checker():
    """The book's own build repeats these checks with its full number of runs."""
    return Checker(REFERENCE, 4000, 0)


@pytest.mark.parametrize("name", CLAIMS)
def test_every_claim_passes_at_the_defaults(checker, name):
    outcome = checker.check(CLAIMS[name])
    assert outcome.status == "passed", outcome
    assert any(row.status == "passed" for row in outcome.rows)


@pytest.mark.parametrize(
    "setting",
    [
        TANGLED,
        TANGLED.replace(gradient="population", step_size=0.75, drift=db.Fractional(0.8)),
        REFERENCE.replace(dim=1, batch_size=1, steps=1, tasks=1),
        REFERENCE.replace(drift_cov=0, noise_std=0),
        REFERENCE.replace(dim=1, batch_size=1, drift_cov=0, noise_std=0, prior_cov=9),
        REFERENCE.replace(drift_cov=0, tasks=2),
        REFERENCE.replace(step_size=0.799),
        REFERENCE.replace(step_size=1e-12),
        REFERENCE.replace(gradient="population", step_size=1, noise_std=0),
        REFERENCE.replace(input_cov=1e12, step_size=1e-13, drift_cov=1e-9),
        REFERENCE.replace(noise_std=1e10),
    ],
)
def test_no_claim_fails_at_awkward_parameters(setting):
    checker, failures = Checker(setting, 1000, 0), []
    for name, claim in CLAIMS.items():
        checks = tuple(each for each in claim.checks if not isinstance(each, Proof))
        claim = dataclasses.replace(claim, checks=checks)  # a proof takes no parameters
        if claim.verdict in (Verdict.EXACT, Verdict.BOUND):
            failures += [(name, failure) for failure in checker.check(claim).failures]
        else:  # its verdict rests on fixed cases alone, which the test above has solved
            failures += [(name, row) for row in checker.rows(claim) if row.status == "failed"]
    assert failures == []


@pytest.mark.parametrize("name", ["instability-terms", "expected-instability", "diffusive-growth"])
def test_the_instability_is_the_same_at_any_noise(name):
    usual, noisy = (
        Checker(REFERENCE.replace(noise_std=noise), 1, 0).rows(CLAIMS[name])[0].exact
        for noise in (1, 1e10)
    )
    assert noisy == pytest.approx(usual, 1e-12)


@pytest.mark.parametrize("seed", [783, *range(20)])
def test_no_identity_fails_where_a_side_is_near_zero(seed):
    checker = Checker(db.Setting(dim=1, tasks=3, steps=1), 10, seed)
    for claim in CLAIMS.values():
        if isinstance(claim.checks[0], Identity):
            assert checker.check(dataclasses.replace(claim, checks=claim.checks[:1])).failures == []


def test_an_identity_forgives_rounding_in_one_small_case_but_not_an_error():
    def status(error):
        sizes = iter([1e-12, *[1.0] * 100])
        identity = Identity("", lambda *_: ((size := next(sizes)) + error, size))
        claim = dataclasses.replace(CLAIMS["lag-sum"], checks=(identity,))
        return Checker(REFERENCE, 1, 0).check(claim).status

    assert (status(1e-16), status(1e-8)) == ("passed", "failed")


def test_every_equation_has_a_claim():
    sources = " ".join(claim.source for claim in CLAIMS.values() if claim.source.startswith("("))
    assert [n for n in range(77, 93) if f"({n})" not in sources] == []


@pytest.mark.parametrize(
    ("name", "printed", "true"),
    [
        ("instability-terms", 0.02578, 0.1925),
        ("expected-instability", 1350, 2143.1),
        ("itl-bound", 2.345, 1.2542),
        ("stationary-trace", 0.00625, 0.033333),
        ("jtl-transient", 0.07974, 1.5721),
    ],
)
def test_the_counterexamples(checker, name, printed, true):
    assert checker.check(CLAIMS[name]).cases[0] == pytest.approx((printed, true), rel=2e-4)


FINDINGS = [claim for claim in CLAIMS.values() if claim.correction]


@pytest.mark.parametrize("claim", FINDINGS, ids=lambda claim: claim.name)
def test_a_correction_closes_the_gap(claim):
    check, (case,) = claim.checks[0], claim.cases
    corrected = claim.correction(case)
    assert abs(corrected - check.exact(case)) < abs(check.printed(case) - check.exact(case)) / 10
    if check.bound:
        assert corrected < check.exact(case) < check.printed(case)


@pytest.mark.parametrize("claim", FINDINGS, ids=lambda claim: claim.name)
def test_a_counterexample_does_not_vanish_with_more_tasks(claim):
    check, (case,) = claim.checks[0], claim.cases
    # (90) is stated for every k, and its surplus is the prior: keep the drift so far as it was.
    drift = case.drift_cov * (case.tasks / 800 if check.bound else 1)
    case = case.replace(tasks=800, drift_cov=drift)
    assert abs(check.printed(case) / check.exact(case) - 1) > 0.25


def test_the_gap_in_87_at_the_reference_case_is_the_admitted_one():
    check = CLAIMS["expected-instability"].checks[0]
    assert (check.printed(REFERENCE), check.exact(REFERENCE)) == pytest.approx(
        (8.359, 7.3175), 2e-4
    )
    many = REFERENCE.replace(tasks=400)
    assert check.printed(many) == pytest.approx(check.exact(many), 0.03)


def test_losing_on_short_tasks_is_not_held_against_the_paper():
    assert db.winning_durations(TWO_CROSSINGS)[0][0] == 11
    for case in (TWO_CROSSINGS, NO_CROSSING):
        assert [first for first, _ in db.winning_durations(case.replace(tasks=100))] == [1]
    assert CLAIMS["duration-threshold"].verdict == Verdict.APPROXIMATE


@pytest.mark.parametrize("steps", [1, 30, 31, 500])
def test_transfer_is_positive_exactly_below_the_threshold(steps):
    setting = REFERENCE.replace(steps=steps)
    wins = db.expected(setting, db.JTL).error[-1] < db.expected(setting, db.ITL).error[-1]
    assert wins == (steps <= 30) == (steps < CLAIMS["duration-threshold"].checks[0].exact(setting))


@pytest.mark.parametrize(("drift", "slope"), [(db.RandomWalk(), 0), (db.Trend(), 1)])
def test_the_covariance_error_has_its_order_in_absolute_value_too(drift, slope):
    """The paper takes the absolute value on each walk, and the claim that of the mean."""
    setting = REFERENCE.replace(dim=2, drift=drift, tasks=160)
    jtl = db.expected(setting, db.JTL, optima=db.sample_optima(setting, 200))
    sizes = abs((jtl.start_distance - jtl.start_offset - jtl.stationary_variance).sum(axis=-1))
    assert np.log(sizes[:, -1].mean() / sizes[:, 39].mean()) / np.log(4) == pytest.approx(
        slope, abs=0.25
    )


def test_the_law_for_any_start_holds_where_the_small_step_law_fails():
    case = CLAIMS["any-start-duration"].cases[-1]
    assert db.critical_duration(case) > 3 * db.theory.small_step_duration(case)


def test_what_misses_holds_under_its_stated_condition():
    def first(name, **changes):
        check, setting = CLAIMS[name].checks[0], TANGLED.replace(**changes)
        return check.printed(setting) / check.exact(setting)

    assert first("instability-terms", gradient="population", step_size=1e-6) == pytest.approx(
        1, 1e-5
    )
    assert first("itl-transient", gradient="population") == pytest.approx(1, 1e-12)
    assert first("expected-instability", tasks=1000, step_size=1e-3) == pytest.approx(1, 2e-3)
    line = {"dim": 1, "input_cov": 2, "drift_cov": 1, "prior_cov": 0, "step_size": 1e-6}
    assert first("stationary-trace", **line) == pytest.approx(1, 1e-5)
    assert first("instability-terms", **line | {"dim": 7}) == pytest.approx(1 / 9, 1e-4)
    assert first("itl-bound", prior_cov=0, noise_std=0) < 1
    setting = TANGLED.replace(gradient="population")
    result = db.expected(setting, db.JTL)
    kept = CLAIMS["jtl-transient"].checks[0].printed(setting)
    assert kept == pytest.approx(result.transient[-1] - result.cross[-1], 1e-12)
    long = db.expected(REFERENCE.replace(tasks=1000), db.JTL)
    assert long.cross[-1] == pytest.approx(5 / (3 * 0.05 * 20), 2e-3)


@pytest.mark.parametrize("name", ["instability-terms", "expected-instability", "jtl-transient"])
def test_a_reading_under_which_the_formula_misses_is_caught(name):
    claim = CLAIMS[name]
    sampled = tuple(case.replace(gradient="sampled") for case in claim.reading.cases)
    wrong = [dataclasses.replace(claim.reading, cases=sampled), None]
    if claim.reading.exact:  # the loss on the current task
        wrong.append(dataclasses.replace(claim.reading, exact=None))
    for reading in wrong:
        outcome = Checker(REFERENCE, 1, 0).check(dataclasses.replace(claim, reading=reading))
        assert not outcome.verdict_holds


def test_88_is_the_transient_of_literal_sgd_on_the_replay_mixture():
    setting, runs = POPULATION.replace(dim=1, tasks=2, step_size=0.2, steps=5), 100_000
    rng = np.random.default_rng(0)
    optima = rng.standard_normal((2, runs)).cumsum(axis=0)

    def step(theta, tasks):
        drawn = np.take_along_axis(optima, rng.integers(tasks, size=(4, runs)), 0)
        label_noise = np.prod(rng.standard_normal((2, 4, runs)), axis=0)
        return theta - 0.2 * (theta - (drawn + label_noise).mean(axis=0))

    theta, losses = np.zeros(runs), []
    for tasks in 5 * [1] + 40 * [2]:
        losses.append(((theta - optima) ** 2).mean(axis=0) / 2)
        theta = step(theta, tasks)
    found = np.mean(losses[5:10], axis=0) - losses[-1]
    stderr, printed = found.std() / runs**0.5, transient.printed_transient(setting, db.JTL)
    assert abs(found.mean() - printed) < 4 * stderr < printed / 20


def change_rules(monkeypatch, change):
    rules = runner.Rules
    monkeypatch.setattr(runner, "Rules", lambda **given: change(rules(**given)))


def wrong_noise_scale(monkeypatch):
    change_rules(monkeypatch, lambda rules: rules._replace(noise_std=1.03 * rules.noise_std))


def population_gradient(monkeypatch):
    change_rules(monkeypatch, lambda rules: rules._replace(population=True))


def dropped_cross_term(monkeypatch):
    start = exact.Solver.start

    def without(self, steps):
        found = start(self, steps)
        return found._replace(offsets=found.offsets._replace(with_lag=0 * found.offsets.with_lag))

    monkeypatch.setattr(exact.Solver, "start", without)


def replay_off_by_one(monkeypatch):
    tables = kernels.alias_tables

    def shifted(weights, *out):
        late = weights.copy()
        late[1:] = weights[:-1]
        tables(late, *out)

    monkeypatch.setattr(kernels, "alias_tables", shifted)


def wrong_kernel(monkeypatch):
    def nearly_a_walk(setting, agent, _):
        return exact.Ensemble(setting.replace(drift=db.MeanReverting(0.99)), agent)

    monkeypatch.setattr(exact, "Walk", nearly_a_walk)


def mistuned_filter(monkeypatch):
    """It still beats every agent, but it is no floor."""
    start = db.learners.Kalman.start

    def too_wary(self):
        start(self)
        self.noise *= 1.3

    monkeypatch.setattr(db.learners.Kalman, "start", too_wary)


def idle_filter(monkeypatch):
    monkeypatch.setattr(db.learners.Kalman, "step", lambda *_: None)


def misprinted_formula(monkeypatch):
    monkeypatch.setattr(paper, "lag_covariance", lambda k: k / 3)


def misprinted_identity(monkeypatch):
    monkeypatch.setattr(paper, "centroid_move", lambda lag, k: -lag / k)


@pytest.mark.parametrize(
    ("plant", "caught_by"),
    [
        (wrong_noise_scale, "stationary-trace"),
        (population_gradient, "instability-terms"),
        (dropped_cross_term, "jtl-transient"),
        (replay_off_by_one, "exact-solution"),
        (wrong_kernel, "exact-solution"),
        (mistuned_filter, "kalman-floor"),
        (idle_filter, "kalman-floor"),
        (misprinted_formula, "lag-covariance"),
        (misprinted_identity, "centroid-move"),
    ],
)
def test_a_planted_fault_is_caught(monkeypatch, plant, caught_by):
    plant(monkeypatch)
    assert Checker(REFERENCE, 10_000, 0).check(CLAIMS[caught_by]).status == "failed"


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("lag-covariance", "lag_covariance"),
        ("expected-bias", "expected_bias"),
        ("expected-scatter", "expected_scatter"),
        ("expected-noise", "expected_noise"),
        ("centroid-move-energy", "centroid_move"),
        ("centroid-move-energy", "centroid_move_energy"),
        ("drift-intensity", "drift_intensity"),
    ],
)
def test_a_proof_catches_an_error_that_vanishes_at_the_fixed_cases(monkeypatch, name, function):
    right = getattr(paper, function)

    def wrong(*arguments):
        k = getattr(arguments[-1], "tasks", arguments[-1])
        return right(*arguments) * (1 + (k - 10) * (k - 100) * (k - 400) / 10**9)

    monkeypatch.setattr(paper, function, wrong)
    rows = Checker(REFERENCE, 1, 0).rows(CLAIMS[name])
    assert [row.status for row in rows] == ["inconclusive", "failed"]


def product_of_traces(setting):
    """In one dimension these are the true Tr ΣΔ, Tr ΣxΣΔ and Tr Σx²ΣΔ."""
    return tuple(
        setting.spectrum.curvature.sum() ** n * setting.spectrum.drift.sum() for n in range(3)
    )


def traces_as_if_they_commuted(setting):
    drift = np.linalg.eigvalsh(proofs._DRIFT)
    return tuple(setting.spectrum.curvature**n @ drift for n in range(3))


@pytest.mark.parametrize("traces", [product_of_traces, traces_as_if_they_commuted])
@pytest.mark.parametrize("proof", [proofs.expected_bias, proofs.expected_noise])
def test_a_proof_catches_a_wrong_trace_in_the_code(monkeypatch, proof, traces):
    monkeypatch.setattr(paper, "_traces", traces)
    assert not proof()


def test_a_wrong_identity_of_traces_is_not_proved():
    x, inputs, drift = proofs.x, proofs.Sigma_x, proofs.Sigma_D
    found = proofs.mean(x.dot(inputs * x), drift)
    assert proofs.same(found, (inputs * drift).trace())
    assert not proofs.same(found, inputs.trace() * drift.trace())


def test_the_proofs_of_the_amended_formulas_catch_wrong_ones(monkeypatch):
    def as_if_isotropic(setting, spread):
        factor = 3 + 2 if setting.gradient == "sampled" else 1
        traces = factor * setting.spectrum.curvature**2 @ spread
        return setting.step_size / (4 * setting.batch_size) * traces

    right = transient.cross_limit
    monkeypatch.setattr(instability, "first_order_noise", as_if_isotropic)
    monkeypatch.setattr(transient, "cross_limit", lambda setting: 1.001 * right(setting))
    assert not proofs.replay_noise()
    assert not proofs.cross_limit()


def test_the_proof_of_the_weights_reaches_the_last_task_that_the_book_accepts(monkeypatch):
    right = paper.lag_weights
    monkeypatch.setattr(paper, "lag_weights", lambda k: right(k) * (1 + 1e-9 * (k == 5000)))
    rows = Checker(REFERENCE, 1, 0).rows(CLAIMS["lag-weights"])
    assert [row.status for row in rows] == ["passed", "failed"]


@pytest.mark.slow
def test_the_claims_are_imported_without_sympy():
    code = "import sys; sys.modules['sympy'] = None; import driftbook_tools.claims"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("expected-instability", Verdict.APPROXIMATE),
        ("expected-bias", Verdict.EXACT),
        ("expected-scatter", Verdict.SLIP),
        ("stationary-trace", Verdict.BOUND),
        ("itl-bound", Verdict.BOUND),
        ("jtl-initial-energy", Verdict.SLIP),
        ("duration-threshold", Verdict.SLIP),
    ],
)
def test_a_wrong_verdict_is_caught(checker, name, verdict):
    assert not checker.check(dataclasses.replace(CLAIMS[name], verdict=verdict)).verdict_holds


@pytest.mark.parametrize(
    ("changes", "runs", "reason"),
    [
        ({}, 999, "fewer than"),
        ({"batch_size": 1, "step_size": 0.9 * 2 / 7}, 10**6, "stability edge"),
        ({"dim": 1, "batch_size": 1, "step_size": 0.33}, 10**6, "stability edge"),
        ({"step_size": 1e-7}, 10**4, "to settle"),
    ],
)
def test_inconclusive_is_decided_before_any_sampling(monkeypatch, changes, runs, reason):
    monkeypatch.setattr(runner.Runner, "run", None)
    outcome = Checker(REFERENCE.replace(**changes), runs, 0).check(CLAIMS["itl-transient"])
    assert outcome.status == "inconclusive"
    assert reason in outcome.rows[0].note
