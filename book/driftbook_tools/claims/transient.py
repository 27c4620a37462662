"""The claims of A.6.3: the transients of ITL and JTL."""

import math
from functools import partial

import numpy as np

from driftbook import paper, theory
from driftbook.exact import series
from driftbook.exact.solver import Solver, expected
from driftbook.model.agents import ITL, JTL, Agent
from driftbook.model.setting import Setting
from driftbook.model.validation import Array
from driftbook_tools import measure
from driftbook_tools.claims.instability import drift_trace
from driftbook_tools.claims.model import (
    REFERENCE,
    Identity,
    Proof,
    Quantity,
    Reading,
    Verdict,
    claim,
    distance,
    for_large_k,
    past_the_first_task,
    solved,
)

_claim = partial(claim, chapter="transient")
_later = partial(_claim, adapt=past_the_first_task)

ILL_CONDITIONED = REFERENCE.replace(dim=2, input_cov=[1, 0.05])


def printed_transient(setting: Setting, agent: Agent) -> float:
    """Return (88) on the last task, filled in with the exact initial and stationary moments."""
    return paper.transient(setting, expected(setting, agent).start_excess[-1])


def _transient_of(agent: Agent) -> Quantity:
    printed = partial(printed_transient, agent=agent)
    return solved(f"transient of {agent}", measure.transient, agent, printed)


def _transient_on_the_mixture(setting: Setting) -> float:
    """Return JTL's transient in the mean loss on all tasks so far, which is what it trains on."""
    solver, steps = Solver(setting, JTL), setting.steps
    # The last time is late enough for SGD to have settled.
    times = np.append(np.arange(steps), 1e12)[:, None]
    losses = solver.loss_after(solver.start(np.array([[float(steps)]])), times, past=True)[-1]
    return losses[:-1].mean() - losses[-1]


def cross_limit(setting: Setting) -> float:
    """Return the limit of JTL's expected cross term on the walk, as k grows."""
    return drift_trace(setting) / (3 * setting.step_size * setting.steps)


def _bound_counted_once(setting: Setting) -> float:
    energy = expected(setting, ITL).start_excess[-1].sum()
    return paper.xi(setting).min() / (paper.tau(setting) * setting.steps) * energy


def _move_energy(setting: Setting) -> float:
    move = np.diff(JTL.replay_matrix(setting.tasks)[-2:], axis=0)[0]
    return float(move @ setting.drift.gram(setting.tasks) @ move) * drift_trace(setting)


def _squared_bound(setting: Setting) -> float:
    previous = math.sqrt(expected(setting, JTL).start_offset[-2].sum())
    return paper.initial_error_bound(setting, previous) ** 2


def _move_sides(setting: Setting, increments: Array) -> tuple[Array, Array]:
    optima = increments.cumsum(axis=0)
    centroid = optima.mean(axis=0)
    stated = paper.centroid_move(centroid - optima[-1], setting.tasks)
    return stated, centroid - optima[:-1].mean(axis=0)


def _split_sides(setting: Setting, increments: Array) -> tuple[Array, Array]:
    """Add each move of the centroid to what N steps leave of the last error; ask the solver too."""
    optima = increments.cumsum(axis=0)
    centroids = optima.cumsum(axis=0) / np.arange(1, setting.tasks + 1)[:, None]
    left = series.power(setting.rates, np.array(float(setting.steps)))
    error = np.zeros(setting.dim)
    for move in np.diff(centroids, axis=0, prepend=0) @ setting.spectrum.basis:
        error = move + left * error
    return error**2, expected(setting, JTL, optima=optima).start_offset[-1]


_mean_offset = partial(
    solved, "squared initial error of JTL's mean weights", measure.start_offset, JTL
)
_move = partial(
    distance, "squared move of the centroid", _move_energy, measure.squared_centroid_move
)

CLAIMS = [
    _claim(
        "itl-transient",
        "(88), for ITL",
        "The transient is proportional to the energy of the initial error.",
        _transient_of(ITL),
        verdict=Verdict.UNDECIDED,
        remark=r"It depends on $\xi_N$, whose definition we have not seen. With ours it is exact "
        r"for population gradients. Sampled gradients converge more slowly; a $\xi_N$ that allows "
        "for that, as [the exact solution](exact.ipynb#eq-e6) does, makes it exact for them too.",
        reconstructed=True,
        cases=(REFERENCE.replace(dim=20, batch_size=1),),
    ),
    _claim(
        "jtl-transient",
        "(88), for JTL",
        "JTL's transient, too, is proportional to the energy of its initial error.",
        _transient_of(JTL),
        verdict=Verdict.OTHER_READING,
        reading=Reading(
            "a loss on the replay mixture",
            (ILL_CONDITIONED.replace(gradient="population"),),
            _transient_on_the_mixture,
        ),
        remark="If JTL is scored on the mixture of tasks that it replays, (88) holds just as it "
        r"does for ITL: with our $\xi_N$, it is exact for population gradients. This book scores "
        "JTL on the current task, as (79) does. That adds [a cross term](transient.ipynb#eq-e13), "
        "which does not fade as $k$ grows.",
        reconstructed=True,
        cases=(REFERENCE,),
        correction=lambda s: printed_transient(s, JTL) + expected(s, JTL).cross[-1],
    ),
    _claim(
        "itl-initial-energy",
        "(89)",
        "ITL's initial error grows with the distance that the walk has covered.",
        solved(
            "squared initial error of ITL", measure.start_distance, ITL, paper.itl_initial_energy
        ),
    ),
    _claim(
        "itl-bound",
        "(90)",
        "ITL's transient has a lower bound that is linear in $k$.",
        solved(
            "transient of ITL", measure.transient, ITL, paper.itl_transient_bound, bound="lower"
        ),
        verdict=Verdict.SLIP,
        remark=r"The prior $\Sigma_0$ is counted twice, so the bound can fail when the prior is "
        "wide beside the drift so far. Its growth with $k$, which the paper needs, is right.",
        reconstructed=True,
        cases=(REFERENCE.replace(drift_cov=0.01, prior_cov=1),),
        correction=_bound_counted_once,
    ),
    _claim(
        "stationary-trace",
        "after (90)",
        r"ITL's stationary covariance has trace $\eta\sigma^2/(2B)$.",
        solved(
            "trace of ITL's covariance", measure.stationary_variance, ITL, paper.stationary_trace
        ),
        verdict=Verdict.SLIP,
        proviso=", from a lemma that we have not seen",
        topic="the trace of Σ∞",
        remark=r"For small $\eta$, the printed trace is the variance of one of the $d$ weights. "
        "The paper takes it from Lemma 20, which we have not seen.",
        cases=(REFERENCE,),
        correction=lambda s: s.dim * paper.stationary_trace(s),
    ),
    _claim(
        "initial-error-split",
        "before (91)",
        "JTL's initial error is the centroid's move plus what the last task left over.",
        Identity("initial error on random walks", _split_sides),
        topic="the split",
        remark="The error is here measured from the mean weights to the centroid.",
    ),
    _later(
        "centroid-move",
        "before (91)",
        "The centroid moves by $-v_k/(k-1)$.",
        Identity("move of the centroid on random walks", _move_sides),
        topic="the move",
    ),
    _later(
        "centroid-move-energy",
        "(91)",
        "The expected squared move of the centroid follows from (83).",
        _move(paper.centroid_move_energy),
        Proof("past the first task, the sum is the printed factor", "centroid_move_energy"),
    ),
    _later(
        "initial-error-recursion",
        "after (91)",
        r"JTL's initial error obeys $e_k \le d_k + \rho_\mu e_{k-1}$.",
        _mean_offset(_squared_bound, bound="upper"),
        verdict=Verdict.BOUND,
        topic="the recursion",
        remark="It is for a start from the last weights; from the centroid itself, $e_k = d_k$.",
        reconstructed=True,
        cases=(REFERENCE, ILL_CONDITIONED),
    ),
    _later(
        "drift-intensity",
        "before (92)",
        r"The centroid's move has $d_k^2 \approx \operatorname{Tr}\Sigma_\Delta/(3k)$.",
        _move(lambda s: paper.drift_intensity(s) ** 2),
        Proof("exact over printed is 1 + 1/(2(k − 1)), which tends to 1", "drift_intensity"),
        topic="dₖ",
        **for_large_k("It holds for large $k$."),
    ),
    _claim(
        "jtl-initial-energy",
        "(92)",
        r"JTL's squared initial error is $d_k^2$, inflated by $(1-\rho_\mu)^{-2}$.",
        distance(
            "limit of k times the squared initial error",
            theory.initial_error_limit,
            printed=lambda s: s.tasks * paper.jtl_initial_energy(s),
            bound="upper",
        ),
        _mean_offset(paper.jtl_initial_energy),
        verdict=Verdict.BOUND,
        proviso=" as k → ∞ only",
        remark=r"It is an upper bound as $k \to \infty$, tight when $\Sigma_x$ is isotropic. "
        "At small $k$ it may lie on either side.",
        reconstructed=True,
        cases=(REFERENCE, ILL_CONDITIONED),
    ),
    _claim(
        "initial-error-decay",
        "after (92)",
        "JTL's initial error vanishes as $1/k$.",
        _mean_offset(paper.jtl_initial_energy),
        solved("squared initial error of JTL's weights", measure.start_distance, JTL),
        topic="the order 1/k",
        reconstructed=True,
        **for_large_k("It holds for the mean weights at large $k$; their jitter grows."),
    ),
    _claim(
        "cross-term",
        "the cross term",
        r"The cross term in JTL's transient tends to $\operatorname{Tr}\Sigma_\Delta/(3\eta N)$.",
        Quantity("cross term", lambda s: expected(s, JTL).cross[-1], printed=cross_limit),
        Proof("the cross term has the stated form on every walk, at every N", "cross_term"),
        Proof("its expectation has the stated limit", "cross_limit"),
        in_paper=False,
        **for_large_k("It holds on the walk for large $k$, with either kind of gradient."),
    ),
]
