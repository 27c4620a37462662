"""The claims beyond the paper: other agents, other drifts, limits, and outside results."""

from functools import partial

import numpy as np

from driftbook import theory
from driftbook.exact.solver import contraction, expected
from driftbook.model.agents import FINETUNE, ITL, JTL, Agent, Decay, Window
from driftbook.model.drift import Drift, Fractional, MeanReverting, RandomWalk, Trend
from driftbook.model.setting import Setting
from driftbook.model.validation import Array
from driftbook_tools import measure
from driftbook_tools.claims.instability import error_of
from driftbook_tools.claims.model import (
    REFERENCE,
    Claim,
    Identity,
    Quantity,
    Verdict,
    claim,
    drifting,
    on_the_walk,
    solved,
    stabilised,
)
from driftbook_tools.claims.threshold import TRANSFER, critical_duration_by, growth_exponent
from driftbook_tools.measure import in_numpy

_ours = partial(claim, in_paper=False)
_of_lms = partial(_ours, chapter="exact")

# Each drift with the exponent of its growth rate ψ(k), which A.5 gives the instability too.
GROWTH: dict[str, tuple[Drift, float]] = {
    "bounded": (MeanReverting(0.5), 0),
    "diffusive": (RandomWalk(), 1),
    "fractional": (Fractional(0.8), 1.6),
    "ballistic": (Trend(), 2),
}
_MEMORIES = (FINETUNE, Window(3), Decay(0.7))


def _agent_sides(setting: Setting, increments: Array) -> tuple[Array, Array]:
    def errors(*agents: Agent) -> Array:
        optima = increments.cumsum(axis=0)
        return np.array([expected(setting, agent, optima=optima).error for agent in agents])

    last, every = Agent("last", lambda k: np.arange(k) == k - 1), Agent("every", np.ones)
    stated = errors(Window(1), Decay(0), FINETUNE, Window(setting.tasks), Decay(1), JTL)
    return stated, errors(last, last, last, every, every, every)


def _drift_sides(setting: Setting, _: Array) -> tuple[Array, Array]:
    def grams(*drifts: Drift) -> Array:
        return np.array([drift.gram(setting.tasks) for drift in drifts])

    stated = grams(Fractional(0.5), MeanReverting(1), Fractional(1))
    return stated, grams(RandomWalk(), RandomWalk(), Trend())


def _growth_claim(regime: str) -> Claim:
    drift, exponent = GROWTH[regime]
    order = "1" if exponent == 0 else "k" if exponent == 1 else f"k^{{{exponent:g}}}"
    return _ours(
        f"{regime}-growth",
        f"{regime} drift",
        f"Under {drift.description} the instability is of order $\\psi(k) = {order}$.",
        growth_exponent("instability", lambda jtl: jtl.instability, lambda _: exponent),
        error_of(JTL, alongside=()),
        chapter="survives",
        verdict=Verdict.APPROXIMATE,
        remark="It holds for large $k$, as A.5 has it.",
        cases=tuple(REFERENCE.replace(drift=drift, tasks=k) for k in (20, 100, 800)),
        adapt=lambda s: drifting(s).replace(drift=drift),
    )


def as_lms(setting: Setting) -> Setting:
    """Return the setting with one sample a step, well inside its own stability edge."""
    return stabilised(on_the_walk(setting).replace(batch_size=1, gradient="sampled"), 0.25)


def _edge_sides(setting: Setting, _: Array) -> tuple[list[float], list[float]]:
    edge = setting.replace(step_size=setting.max_step_size * (1 - 1e-12))
    return [theory.lms_load(edge), 1 - contraction(edge)[0].min()], [1, 1]


def tracking(step_size: float) -> Setting:
    """Return a walk that moves at every step, by as much as makes this step size the best."""
    tasks = round(4 / step_size)
    return Setting(
        dim=2, drift_cov=step_size**2, step_size=step_size, batch_size=1, steps=1, tasks=tasks
    )


CLAIMS = [
    _ours(
        "memory-agents",
        "agents with a memory",
        "The exact solution holds whichever tasks an agent replays.",
        *(error_of(agent, _MEMORIES) for agent in _MEMORIES),
        Identity("the shortest and longest memories, against fine-tuning and JTL", _agent_sides),
        chapter="memory",
        adapt=lambda s: s,
    ),
    _ours(
        "past-error",
        "the past error",
        "The exact solution gives the mean loss on all tasks so far.",
        *(solved(f"past error of {a}", measure.past_error, a) for a in (FINETUNE, Window(3), JTL)),
        chapter="memory",
        adapt=lambda s: s,
    ),
    _ours(
        "drift-families",
        "the families of drift",
        "The walk is the case $h = 1/2$, and also $a = 1$. The trend is $h = 1$.",
        Identity("$G(i, j)$ at those values, against the walk's and the trend's", _drift_sides),
        chapter="survives",
    ),
    *map(_growth_claim, GROWTH),
    _ours(
        "never-wins-share",
        "single walks",
        r"In one dimension, the centroid is a worse guess than the origin on a share "
        r"$\arccos(2/\sqrt7)/\pi$ of walks.",
        Quantity(
            "share of walks",
            lambda s: theory.never_wins_share(s.tasks),
            lambda runs: 1.0 * (measure.squared_lag(runs) > measure.squared_optimum(runs)),
            lambda _: theory.never_wins_share(),
            unit="pure",
        ),
        chapter="limits",
        verdict=Verdict.APPROXIMATE,
        remark=r"It holds for large $k$. For small $\eta$, JTL never wins on these walks.",
        cases=tuple(Setting(dim=1, tasks=k) for k in (10, 100, 1000)),
        adapt=lambda s: Setting(dim=1, tasks=max(2, s.tasks)),
    ),
    _ours(
        "many-task-duration",
        "noisy replay",
        "The Critical Task Duration is where ITL's mean loss has fallen to JTL's bias plus its "
        r"jitter, and is zero for $\kappa \ge 4$.",
        critical_duration_by(theory.many_task_duration),
        TRANSFER,
        chapter="critical-duration",
        verdict=Verdict.APPROXIMATE,
        remark=r"It holds for isotropic inputs, as $k \to \infty$.",
        cases=tuple(Setting(dim=2, step_size=0.002, batch_size=1, tasks=k) for k in (10, 50, 200)),
        adapt=lambda s: drifting(on_the_walk(s)),
    ),
    _of_lms(
        "lms-filter",
        "the LMS filter",
        "The LMS filter, fed a drifting stream, is fine-tuning with $B = 1$.",
        Quantity(
            "error of a plain LMS filter",
            lambda s: expected(s, FINETUNE).error[-1],
            in_numpy.lms_filter_error,
        ),
        adapt=lambda s: as_lms(s).replace(tasks=min(s.tasks, 3), steps=min(s.steps, 100)),
    ),
    _of_lms(
        "lms-stability",
        "the stability of LMS",
        r"LMS is stable exactly when every $\eta\lambda_i < 1$ and $\ell < 1$.",
        Identity(r"the load $\ell$ at our stability edge, against 1", _edge_sides),
        adapt=as_lms,
    ),
    _of_lms(
        "lms-stationary",
        "LMS theory",
        r"The excess loss of LMS settles at $\sigma^2\ell/(2(1 - \ell))$.",
        solved("stationary excess loss", measure.stationary, ITL, theory.lms_stationary_loss),
        adapt=as_lms,
    ),
    _of_lms(
        "lms-tracking",
        "tracking theory",
        "On a walk that moves at every step, the loss is gradient noise plus lag.",
        solved("error of fine-tuning", measure.error, FINETUNE, theory.tracking_loss),
        verdict=Verdict.APPROXIMATE,
        remark=r"It holds for small $\eta$, once the start is forgotten.",
        cases=tuple(map(tracking, (0.05, 0.02, 0.004))),
        adapt=lambda _: tracking(0.05),
    ),
]
