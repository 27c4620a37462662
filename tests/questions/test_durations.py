import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import lambertw

import driftbook as db
from driftbook import theory
from driftbook.exact.search import Search, positive_ranges
from driftbook_tools.claims.threshold import TWO_CROSSINGS
from reference import AGENTS, DRIFTS, NO_CROSSING
from small_cases import uneven_stream

REFERENCE = db.Setting()


@pytest.mark.parametrize(
    ("setting", "ranges"),
    [
        (REFERENCE, [(1, 30)]),
        (TWO_CROSSINGS, [(11, 264)]),
        (NO_CROSSING, []),
        (REFERENCE.replace(batch_size=1, dim=31), [(1, 12)]),
        (REFERENCE.replace(batch_size=1, dim=37), []),
        (REFERENCE.replace(tasks=1, prior_cov=3), []),
        (REFERENCE.replace(drift_cov=0, noise_std=0), []),
        (REFERENCE.replace(drift_cov=0, prior_cov=1), [(1, math.inf)]),
    ],
)
def test_known_cases(setting, ranges):
    assert db.winning_durations(setting) == ranges
    assert db.critical_duration(setting) == (ranges[-1][1] if ranges else 0)


@given(
    seed=st.integers(0, 2**32),
    pair=st.permutations(AGENTS),
    drift=st.sampled_from(DRIFTS),
    gradient=st.sampled_from(["sampled", "population"]),
)
def test_the_search_agrees_with_trying_every_duration(seed, pair, drift, gradient):
    rng = np.random.default_rng(seed)
    inputs, drifts, priors = 10 ** rng.uniform(-3, 0, (3, 2))
    setting = db.Setting(
        input_cov=inputs,
        drift_cov=drifts,
        prior_cov=priors,
        tasks=5,
        drift=drift,
        gradient=gradient,
    )
    setting = setting.replace(step_size=setting.max_step_size * rng.choice([0.003, 0.1, 0.98]))
    durations = np.arange(1, 10_000)
    ours, theirs = (db.error_by_duration(setting, agent, durations) for agent in pair[:2])
    inside = np.zeros(len(durations), bool)
    for first, last in db.winning_durations(setting, *pair[:2]):
        inside |= (first <= durations) & (durations <= last)
    clear = abs(theirs - ours) > 1e-11 * theirs
    np.testing.assert_array_equal(inside[clear], (theirs > ours)[clear])


def test_a_window_of_wins_narrower_than_the_grid_is_found():
    durations = np.arange(4000, 12_000)

    def lead(noise_std):
        setting = TWO_CROSSINGS.replace(step_size=0.001, noise_std=noise_std)
        return np.subtract(*(db.error_by_duration(setting, a, durations) for a in (db.ITL, db.JTL)))

    # The lead is linear in σ², so choose the σ at which it only just rises above zero.
    calm, slope = lead(0), lead(1) - lead(0)
    noise_std = np.sqrt((calm / -slope).max() * (1 - 1e-6))
    wins = durations[lead(noise_std) > 0]
    assert 1 < wins[-1] / wins[0] < 1.005
    setting = TWO_CROSSINGS.replace(step_size=0.001, noise_std=noise_std)
    assert db.winning_durations(setting) == [(wins[0], wins[-1])]


@pytest.mark.parametrize("changes", [{"step_size": 1e-8}, {"drift_cov": 1e-8, "prior_cov": 1}])
def test_a_crossing_far_out_is_found_to_the_step(changes):
    setting = REFERENCE.replace(**changes)
    last = db.critical_duration(setting)
    assert 10**8 < last < math.inf
    itl, jtl = (db.error_by_duration(setting, a, [last - 1, last + 2]) for a in (db.ITL, db.JTL))
    assert list(itl > jtl) == [True, False]


def test_the_closed_forms():
    assert pytest.approx((3 + lambertw(-3 / math.e**3).real) / 2) == theory.DURATION_CONSTANT
    assert theory.many_task_duration(REFERENCE) == pytest.approx(29.57, abs=0.005)
    assert theory.never_wins_share() == pytest.approx(math.acos(2 / 7**0.5) / math.pi)
    for gradient in ("sampled", "population"):
        noisy = REFERENCE.replace(dim=25, batch_size=1, tasks=400, gradient=gradient).isotropic()
        assert db.critical_duration(noisy) == int(theory.many_task_duration(noisy))


def test_the_limit_of_jtls_initial_error():
    setting = db.Setting(input_cov=[1, 0.3], drift_cov=[1, 2], tasks=1000)
    found = 1000 * db.expected(setting, db.JTL).start_offset[-1].sum()
    assert found == pytest.approx(theory.initial_error_limit(setting), rel=0.005)


def test_a_search_that_would_alternate_for_ever_is_refused():
    with pytest.raises(ValueError, match=r"step_size must be below 1\.999955"):
        db.winning_durations(REFERENCE.replace(gradient="population", step_size=1.99999))


@pytest.mark.parametrize("step_size", [1e-9, 1e-21])
def test_an_exact_tie_is_no_win(step_size):
    still = db.Setting(drift_cov=0, prior_cov=0.25, step_size=step_size)
    assert db.winning_durations(still, db.JTL, db.FINETUNE) == []
    assert db.winning_durations(still.replace(drift_cov=1), db.JTL, db.Window(10)) == []


def test_a_step_too_small_to_resolve_is_refused():
    with pytest.raises(db.ParameterError, match="step_size must be at least 1e-12 to search"):
        db.winning_durations(db.Setting(step_size=1e-21))


@pytest.mark.parametrize("step_size", [1e-6, 1e-9, 1e-12])
@pytest.mark.parametrize("gap", [1e-5, 1e-9, 1e-11])
def test_rounding_does_not_make_a_near_tie_ragged(step_size, gap):
    setting = db.Setting(step_size=step_size)
    ((_, last),) = db.winning_durations(setting, db.Decay(1 - gap), db.JTL)
    assert last == math.inf


def test_a_lead_that_hovers_at_the_tie_is_refused():
    def transfer(durations):
        return np.stack([np.where(durations < 9, 1 + 1e-4 * np.sin(durations), -5), durations**0])

    with pytest.raises(db.ParameterError, match="rounding decides"):
        positive_ranges(Search(transfer, np.arange(1.0, 20), 1, 1, 1))


def test_noise_that_both_agents_pay_alike_does_not_move_the_answer():
    loud = db.Setting(noise_std=1e10, prior_cov=1e20)
    assert db.winning_durations(loud, db.FINETUNE, db.JTL) == [(1, math.inf)]


def wins(ranges, durations):
    return [any(first <= n <= last for first, last in ranges) for n in durations]


def test_the_whole_life_can_be_scored():
    setting, durations = REFERENCE.replace(prior_cov=2), range(1, 70)

    def life(agent, steps):
        return db.expected(setting.replace(steps=steps), agent).lifelong_error

    ranges = db.winning_durations(setting, lifelong=True)
    assert wins(ranges, durations) == [life(db.JTL, n) < life(db.ITL, n) for n in durations]
    assert ranges != db.winning_durations(setting)
    found = db.error_by_duration(setting, db.JTL, [7], lifelong=True)
    assert found + 0.5 == pytest.approx([life(db.JTL, 7)])


def gaussian_stream(setting, optima):
    """Rows with a Gaussian's moments up to the fifth, by the three-point Gauss-Hermite rule."""
    nodes = np.array(list(itertools.product([-(3**0.5), 0, 0, 0, 0, 3**0.5], repeat=3)))
    x = nodes[:, :2] * np.sqrt(setting.spectrum.curvature)
    y = optima @ x.T + setting.noise_std * nodes[:, 2]
    return db.Stream(np.tile(x, (len(y), 1)), y.ravel(), np.arange(len(y)).repeat(len(x)))


@pytest.mark.parametrize("lifelong", [False, True])
@pytest.mark.parametrize(
    ("changes", "agent"),
    [
        ({}, db.JTL),
        ({"step_size": 1e-4}, db.JTL),
        ({}, db.FINETUNE),
        ({}, db.Decay(0.3)),
        ({"step_size": 1.97, "batch_size": 1000}, db.JTL),
    ],
)
def test_on_a_stream_it_finds_what_the_gaussian_search_does(changes, agent, lifelong):
    setting = db.Setting(input_cov=[1, 0.05], batch_size=1, tasks=5).replace(**changes)
    optima = 2 + np.random.default_rng(0).normal(size=(5, 2)).cumsum(axis=0)
    stream = gaussian_stream(setting, optima)
    sgd = {"step_size": setting.step_size, "batch_size": setting.batch_size}
    expected = db.winning_durations(setting, agent, optima=optima, lifelong=lifelong)
    assert db.winning_durations(stream, agent, lifelong=lifelong, **sgd) == expected != []
    assert db.critical_duration(stream, agent, lifelong=lifelong, **sgd) == expected[-1][1]
    durations = [70, 3, 10**6, 3]
    np.testing.assert_allclose(
        db.error_by_duration(stream, agent, durations, lifelong=lifelong, **sgd) - 0.5,
        db.error_by_duration(setting, agent, durations, lifelong=lifelong, optima=optima),
    )


def test_on_a_stream_a_tie_is_no_win_even_at_a_perfect_fit():
    stream = gaussian_stream(db.Setting(dim=2, noise_std=0), np.tile([1.3, -0.7], (4, 1)))
    assert db.winning_durations(stream, db.JTL, db.FINETUNE, step_size=0.1) == []
    assert db.winning_durations(stream, db.FINETUNE, db.JTL, step_size=0.1) == []
    assert db.winning_durations(stream, step_size=0.1, batch_size=3) == [(1, math.inf)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "step_size must be a number"),
        ({"step_size": 5}, "largest stable"),
        ({"step_size": 1e-12}, "step_size must be at least"),
        ({"step_size": 0.1, "optima": np.eye(2)}, "optima must be left out"),
    ],
)
def test_a_search_on_a_stream_names_what_is_wrong(options, message):
    with pytest.raises(db.ParameterError, match=message):
        db.winning_durations(gaussian_stream(db.Setting(dim=2), np.ones((2, 2))), **options)


def test_a_search_takes_one_sequence_of_optima():
    with pytest.raises(db.ParameterError, match="one sequence of optima"):
        db.winning_durations(REFERENCE, optima=np.ones((2, 10, 5)))


def test_the_wrong_kind_of_argument_is_told_what_to_call():
    stream = gaussian_stream(db.Setting(dim=2), np.ones((2, 2)))
    with pytest.raises(db.ParameterError, match="backtest with runs"):
        db.winning_durations(stream, db.learners.SGD(), step_size=0.1)
    for solve in (db.expected, lambda *given: db.expected_curve(*given, [0])):
        with pytest.raises(db.ParameterError, match="for a Stream, call backtest"):
            solve(stream, db.ITL)


def test_transfer_efficiency_on_a_stream_is_the_difference_of_two_backtests():
    stream, sgd = uneven_stream(), {"step_size": 0.02, "batch_size": 2}
    gaps = {
        n: db.backtest(stream, db.ITL, steps=n, **sgd).loss
        - db.backtest(stream, db.JTL, steps=n, **sgd).loss
        for n in (3, 40)
    }
    by_task = db.transfer_efficiency(stream, steps=40, **sgd)
    assert by_task[0] == 0  # on the first task they are one agent
    np.testing.assert_allclose(by_task, gaps[40], atol=1e-12)
    by_duration = db.transfer_efficiency(stream, durations=[40, 3], **sgd)
    np.testing.assert_allclose(by_duration, [gaps[40][-1], gaps[3][-1]])
    with pytest.raises(db.ParameterError, match="steps"):
        db.transfer_efficiency(stream, **sgd)


def test_a_target_far_from_zero_hides_no_lead():
    pair, sgd = (db.FINETUNE, db.JTL), {"step_size": 0.02}
    near, far = (
        db.transfer_efficiency(uneven_stream(offset), *pair, steps=20_000, **sgd)[-1]
        for offset in (0, 1e8)
    )
    assert far == pytest.approx(near, rel=1e-5) != 0
    assert db.critical_duration(uneven_stream(1e8), *pair, **sgd) == math.inf


def test_rounding_left_by_a_far_start_is_no_lead():
    x = np.column_stack([np.ones(80), np.random.default_rng(0).normal(size=(80, 2))])
    perfect = db.Stream(x, x @ [1e8, 1, 2], np.repeat([0, 1], 40))
    settled = {"step_size": 0.05, "durations": [600, 700, 5000]}
    assert not db.transfer_efficiency(perfect, db.FINETUNE, db.JTL, **settled).any()
