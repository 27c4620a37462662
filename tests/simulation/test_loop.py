from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

import driftbook as db
from reference import AGENTS, DRIFTS, TANGLED, assert_mean_is
from small_cases import SGD, uneven_stream


@pytest.mark.parametrize("drift", DRIFTS, ids=str)
@pytest.mark.parametrize("agent", AGENTS, ids=str)
def test_plain_sgd_matches_the_solver_and_the_kernel_run_by_run(agent, drift):
    setting = TANGLED.replace(drift=drift, step_size=0.15)
    measured, exact = db.simulate(setting, SGD(agent), 2000), db.expected(setting, agent)
    assert_mean_is(measured.error, exact.error)
    assert_mean_is(measured.past_error, exact.past_error)
    compiled = db.simulate(setting, agent, 2000)
    np.testing.assert_allclose(measured.error, compiled.error, rtol=1e-10)
    np.testing.assert_allclose(measured.past_error, compiled.past_error, rtol=1e-10)


@pytest.mark.parametrize("agent", [db.ITL, db.JTL], ids=str)
@pytest.mark.parametrize(
    "options", [{"first_run": 61, "replica": 2}, {"optima": np.arange(18.0).reshape(6, 3)}]
)
def test_trajectories_are_those_of_the_agent(agent, options):
    ours, compiled = (
        db.trajectories(TANGLED, each, [7, 0, 3], 70, 5, **options) for each in (SGD(agent), agent)
    )
    for name in ("optima", "iterates", "loss"):
        np.testing.assert_allclose(getattr(ours, name), getattr(compiled, name), atol=1e-10)


@pytest.mark.parametrize(
    ("replay", "expected"),
    [(db.JTL, ["start", 1, "step", 2, "step"]), (db.ITL, ["start", 1, "step", "start", 2, "step"])],
)
def test_the_hooks_are_called_in_order_with_all_runs_at_once(replay, expected):
    setting, calls = TANGLED.replace(tasks=2, steps=1, batch_size=2), []

    class Watcher(SGD):
        def start(self):
            assert (self.setting, self.theta.shape) == (setting, (70, 3))
            calls.append("start")

        def begin_task(self, k):
            calls.append(k)

        def step(self, x, y, step_size):
            assert (x.shape, y.shape, step_size) == ((70, 2, 3), (70, 2), setting.step_size)
            calls.append("step")

    db.simulate(setting, Watcher(replay), 70)
    assert calls == expected


def test_theta_is_scored_and_other_weights_may_be_trained():
    class ShowsNothing(SGD):
        def start(self):
            self.hidden = self.theta

        def begin_task(self, k):
            self.theta = np.zeros_like(self.hidden)

        def step(self, x, y, step_size):
            self.hidden += 1

    optima = db.sample_optima(TANGLED, 9)
    at_zero = ((optima @ TANGLED.matrix("input_cov")) * optima).sum(axis=-1) / 2
    np.testing.assert_allclose(db.simulate(TANGLED, ShowsNothing(), 9).error, at_zero)


class Restless(db.Learner):
    def __init__(self, size=0.1):
        self.size, self.kicks = size, []

    def step(self, x, y, step_size):
        self.kicks.append(self.rng.normal(0, self.size, self.theta.shape))
        self.theta += np.mean(self.kicks, axis=0)


def test_one_instance_serves_many_simulations_and_threads():
    learner, still = Restless(), db.Setting(drift_cov=0, tasks=3)

    def errors(seed):
        return db.simulate(still, learner, 20, seed).error

    with ThreadPoolExecutor(2) as pool:
        first, again, other = pool.map(errors, [0, 0, 1])
    np.testing.assert_array_equal(first, again)
    assert not np.isin(first, other).any()
    assert vars(learner) == {"size": 0.1, "kicks": []}


def test_names():
    @dataclass
    class Heavy(SGD):
        mass: float = 0.5

    class Bare(db.Learner):
        step = SGD.step

    renamed = Restless()
    renamed.name = "mine"
    names = [str(each) for each in (Bare(), Restless(2), SGD(db.JTL), Heavy(), renamed)]
    assert names == ["Bare", "Restless(size=2)", "SGD(replay=JTL)", "Heavy(mass=0.5)", "mine"]


@pytest.mark.parametrize(
    ("method", "body", "message"),
    [
        ("step", lambda self, *_: setattr(self, "theta", self.theta[0]), r"\(9, 3\); got shape"),
        ("step", lambda self, x, y, _: x @ self.theta, "x of shape"),
        ("step", lambda self, *_: self.theta + 1, "not return"),
        ("step", lambda self, x, y: None, r"\(self, x, y, step_size\)"),
        ("begin_task", lambda self: None, r"\(self, k\)"),
        ("step", lambda self, *_: setattr(self, "replay", db.JTL), "set it in start or begin_task"),
        ("start", lambda self: setattr(self, "theta", None), "got NoneType"),
        ("begin_task", lambda self, k: setattr(self, "theta", self.theta.T), r"shape \(3, 9\)"),
    ],
)
def test_a_mistake_gets_a_message_that_names_the_method(method, body, message):
    with pytest.raises(db.ParameterError, match=rf"Mine\.{method} .*{message}") as caught:
        db.simulate(TANGLED, type("Mine", (SGD,), {method: body})(), 9)
    assert (caught.value.filename, caught.value.lineno) == (__file__, body.__code__.co_firstlineno)


def test_a_mistake_within_a_method_is_placed_on_its_line():
    class Mine(db.Learner):
        def step(self, x, y, step_size):
            self.theta += 0
            self.theta -= db.learners.gradient(self.theta, y, x)

    with pytest.raises(db.ParameterError) as caught:
        db.simulate(TANGLED, Mine(), 9)
    assert caught.value.lineno == Mine.step.__code__.co_firstlineno + 2
    with pytest.raises(TypeError, match="NoneType"):  # not taken for a wrong signature
        db.simulate(TANGLED, type("Mine", (SGD,), {"start": lambda self: -None})(), 9)


def on_gaussian_tasks(learner):
    return db.simulate(TANGLED, learner, 70).error


def on_rows(learner):
    rows = uneven_stream()
    stream = db.Stream(rows.x, rows.y, rows.task, periods=[0, 1, 3, 4])
    return db.backtest(stream, learner, step_size=0.05, steps=7, runs=9).loss


@pytest.mark.parametrize("losses", [on_gaussian_tasks, on_rows])
@pytest.mark.parametrize("hook", ["start", "begin_task"])
@pytest.mark.parametrize("agent", [db.ITL, db.JTL, db.Window(2)], ids=str)
def test_a_replay_that_is_set_in_a_hook_is_honoured(agent, hook, losses):
    chooser = type("Chooser", (SGD,), {hook: lambda self, *_: setattr(self, "replay", agent)})
    np.testing.assert_allclose(losses(chooser()), losses(agent), rtol=1e-10)


def test_a_learner_may_choose_the_weights_of_each_task_as_it_comes():
    def weights(k):
        return np.arange(k) % 2 + 0.1 * k

    class Chooser(SGD):
        def begin_task(self, k):
            now = weights(k)
            self.replay = db.Agent("chosen", lambda _: now)

    planned = db.Agent("planned", weights)
    np.testing.assert_allclose(on_gaussian_tasks(Chooser(db.JTL)), on_gaussian_tasks(planned))


@pytest.mark.parametrize("replay", [db.FINETUNE, db.ITL], ids=str)
def test_state_in_a_class_attribute_is_as_if_it_were_the_instances(replay):
    class Shared(db.Learner):
        size, kicks, module, step = 0.1, [], np, Restless.step

    class Child(Shared):
        pass

    shared, own = Child(), Restless()
    shared.replay = own.replay = replay
    for _ in range(2):
        np.testing.assert_array_equal(on_gaussian_tasks(shared), on_gaussian_tasks(own))
    assert Shared.kicks == []


def test_state_that_cannot_be_isolated_is_refused_by_name():
    class Mine(SGD):
        seen = np.zeros(5000)

        def begin_task(self, k):
            Mine.seen[2500] += 1

    with pytest.raises(db.ParameterError, match=r"Mine\.seen changed on the class"):
        on_gaussian_tasks(Mine())
    Mine.numbers = (n for n in range(9))
    with pytest.raises(db.ParameterError, match=r"Mine\.numbers cannot be copied"):
        on_gaussian_tasks(Mine())


def test_divergence_is_reported_and_large_scales_are_not_mistaken_for_it():
    class NotANumber(SGD):
        def step(self, x, y, step_size):
            self.theta[3] = 0 * self.theta[3] / 0

    edge = db.Setting().max_step_size
    db.simulate(db.Setting(step_size=0.95 * edge), SGD(), 100)
    with pytest.raises(db.DivergedError, match="step_size 1:"):
        db.simulate(db.Setting(step_size=1.25 * edge), SGD(), 100)
    with pytest.raises(db.DivergedError, match="nan"):
        db.trajectories(TANGLED, NotANumber(), [0], 9)
    huge = db.Setting(drift_cov=1e20, input_cov=1e-20, step_size=1e19, noise_std=1e5)
    found, compiled = (db.simulate(huge, each, 9).error for each in (SGD(), db.FINETUNE))
    np.testing.assert_allclose(found, compiled)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: db.simulate(TANGLED.replace(gradient="population"), SGD()), "'sampled'"),
        (lambda: db.simulate(uneven_stream(), SGD()), "call backtest"),
        (lambda: db.sample_optima(uneven_stream()), "a Setting"),
        (lambda: db.measure.Runs(uneven_stream()), "a Setting"),
        (lambda: db.simulate(TANGLED, SGD), "an instance"),
        (lambda: db.simulate(TANGLED, SGD("jtl")), "replay"),
        (lambda: db.simulate(TANGLED, SGD(), 10**8), "runs"),
        (lambda: db.simulate_together(TANGLED, [SGD()]), "call simulate"),
        (lambda: db.expected(TANGLED, SGD()), "call simulate"),
        (lambda: db.critical_duration(TANGLED, SGD()), "call simulate"),
    ],
)
def test_what_cannot_be_done_is_refused(call, message):
    with pytest.raises(db.ParameterError, match=message):
        call()
