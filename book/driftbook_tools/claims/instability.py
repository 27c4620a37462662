"""The claims of A.6.1 and A.6.2: the model, and the instability of JTL."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from driftbook import paper, theory
from driftbook.exact.geometry import Ensemble
from driftbook.exact.solver import expected
from driftbook.model.agents import ITL, JTL, Agent
from driftbook.model.setting import Setting
from driftbook.model.validation import Array
from driftbook_tools import measure
from driftbook_tools.claims.model import (
    POPULATION,
    REFERENCE,
    SMALL_STEPS,
    Identity,
    Proof,
    Quantity,
    Reading,
    Verdict,
    claim,
    distance,
    for_large_k,
    solved,
)
from driftbook_tools.measure import in_numpy

_claim = partial(claim, chapter="instability")
_instability = partial(solved, "instability", measure.instability, JTL)


def drift_trace(setting: Setting) -> float:
    """Return Tr ΣΔ."""
    return float(setting.spectrum.drift.sum())


def _scatter(setting: Setting) -> Array:
    return setting.tasks * Ensemble(setting, JTL).scatter[-1, 0]


def _printed_noise(setting: Setting) -> float:
    return paper.instability_noise(setting, _scatter(setting))


def _printed_noise_on_walks(runs: measure.Runs) -> Array:
    setting = runs.setting
    scale = setting.step_size / (4 * setting.tasks * setting.batch_size)
    return scale * runs.walks["steep scatter"]


def first_order_noise(setting: Setting, spread: Array) -> float:
    """Return the replay noise to first order in η, given the diagonal of S in Σx's eigenbasis."""
    curvature = setting.spectrum.curvature
    traces = curvature**2 @ spread
    if setting.gradient == "sampled":
        traces = 2 * traces + curvature.sum() * curvature @ spread
    return setting.step_size / (4 * setting.batch_size) * float(traces)


def _first_order_noise(setting: Setting) -> float:
    return first_order_noise(setting, _scatter(setting) / setting.tasks)


_noise = partial(
    Quantity, "noise term", lambda s: expected(s, JTL).replay_noise[-1], measure.instability_noise
)


def _lag(increments: Array) -> Array:
    optima = increments.cumsum(axis=0)
    return optima.mean(axis=0) - optima[-1]


def _scatter_sides(_: Setting, increments: Array) -> tuple[Array, Array]:
    optima = increments.cumsum(axis=0)
    deviations = optima - optima.mean(axis=0)
    return paper.pairwise_scatter(optima), deviations.T @ deviations


def _walked_to_the_end(setting: Setting) -> float:
    """Return E‖θ*ᵏ‖² by applying (78) to each increment alone."""
    loadings: Array = np.zeros(setting.tasks)
    for increment in np.eye(setting.tasks):
        loadings = paper.next_optimum(loadings, increment)
    return float(loadings @ loadings) * drift_trace(setting)


def _first_to_last(setting: Setting) -> float:
    gram = setting.drift.gram(setting.tasks)
    return float(gram[0, 0] + gram[-1, -1] - 2 * gram[0, -1]) * drift_trace(setting)


def error_of(agent: Agent, alongside: Sequence[Agent] | None = None) -> Quantity:
    """Return the check of an agent's error on the last task."""
    return Quantity(
        f"error of {agent}",
        lambda s: expected(s, agent).error[-1],
        lambda runs: runs.errors(agent, alongside)["error"],
    )


CLAIMS = [
    claim(
        "loss",
        "(77)",
        "The expected loss is a quadratic bowl on a floor of label noise.",
        Quantity(
            "loss at the origin, for an optimum of all ones",
            lambda s: (s.spectrum.curvature @ s.spectrum.basis.sum(0) ** 2 + s.noise_std**2) / 2,
            in_numpy.squared_residual,
            lambda s: paper.loss(s, np.zeros(s.dim), np.ones(s.dim)),
        ),
        chapter="setup",
    ),
    claim(
        "walk",
        "(78)",
        "The optimum takes a random walk, whose variance grows in proportion to $k$.",
        distance(
            "squared norm of the last optimum",
            lambda s: s.drift.gram(s.tasks)[-1, -1] * drift_trace(s),
            measure.squared_optimum,
            _walked_to_the_end,
        ),
        chapter="setup",
    ),
    claim(
        "exact-solution",
        "the exact solution",
        "The closed form gives the expected error of literal SGD.",
        *map(error_of, (ITL, JTL)),
        adapt=lambda s: s,
        in_paper=False,
        chapter="exact",
    ),
    _claim(
        "centroid",
        "before (79)",
        "JTL converges to the centroid of the optima.",
        distance(
            "settled offset from the centroid, projected on the lag",
            lambda _: 0,
            lambda runs: runs.settled(JTL)["offset"],
            lambda _: 0,
            says="the statement requires",
        ),
        solved("settled squared distance from the centroid", measure.stationary_variance, JTL),
        topic="the centroid",
        remark="It holds in the mean; the weights themselves go on jittering.",
    ),
    _claim(
        "instability-terms",
        "(79)",
        "Instability is a bias term plus a noise term from the scatter of the tasks.",
        _noise(_printed_noise),
        _instability(lambda s: expected(s, JTL).bias[-1] + _printed_noise(s)),
        verdict=Verdict.OTHER_READING,
        reading=Reading(
            "population gradients", tuple(POPULATION.replace(step_size=s) for _, s in SMALL_STEPS)
        ),
        remark=r"The bias term is exact. The noise term holds for small $\eta$ if SGD follows "
        "[population gradients](setup.ipynb#def-gradient). This book samples its gradients, and "
        "with isotropic inputs that makes the term at least $d + 2$ times as large, however small "
        "the step.",
        cases=(REFERENCE,),
        correction=_first_order_noise,
    ),
    _claim(
        "lag-sum",
        "(80)",
        "The lag vector is a double sum of increments.",
        Identity("lag of random walks", lambda _, walk: (paper.lag_double_sum(walk), _lag(walk))),
    ),
    _claim(
        "lag-weights",
        "(81)",
        "Each increment enters the lag vector with a weight that grows linearly.",
        Identity(
            "lag of random walks", lambda s, walk: (paper.lag_weights(s.tasks) @ walk, _lag(walk))
        ),
        Proof("the weight of increment m is −(m − 1)/k", "lag_weights"),
    ),
    _claim(
        "scatter-pairs",
        "(82)",
        "The scatter about the centroid is a sum over pairs of tasks.",
        Identity("scatter matrix of random walks", _scatter_sides),
    ),
    _claim(
        "lag-covariance",
        "(83)",
        "The covariance of the lag vector is a sum of squared weights.",
        distance(
            "squared norm of the lag",
            lambda s: Ensemble(s, JTL).lag_squared[-1].sum(),
            measure.squared_lag,
            lambda s: paper.lag_covariance(s.tasks) * drift_trace(s),
        ),
        Proof("the squared weights add up to the printed factor", "lag_covariance"),
    ),
    _claim(
        "expected-bias",
        "(84)",
        "The expected bias term grows as $k/6$.",
        Quantity("bias", lambda s: expected(s, JTL).bias[-1], measure.bias, paper.expected_bias),
        Proof("exact over printed is (1 − 1/k)(1 − 1/(2k)), which tends to 1", "expected_bias"),
        **for_large_k("It holds for large $k$; the exact factor is $(k-1)(2k-1)/(12k)$."),
    ),
    _claim(
        "distance-law",
        "before (85)",
        r"Optima $i$ and $j$ differ with covariance $\lvert i-j\rvert\,\Sigma_\Delta$.",
        distance(
            "squared distance from the first optimum to the last",
            _first_to_last,
            measure.squared_span,
            lambda s: paper.distance_covariance(1, s.tasks) * drift_trace(s),
        ),
        topic="distances",
    ),
    _claim(
        "expected-scatter",
        "(85)",
        "The expected scatter grows as $k^2/6$.",
        distance(
            "trace of the scatter",
            lambda s: _scatter(s).sum(),
            measure.scatter,
            lambda s: paper.expected_scatter(s.tasks) * drift_trace(s),
        ),
        Proof("exact over printed is 1 − 1/k², which tends to 1", "expected_scatter"),
        **for_large_k("It holds for large $k$; the exact form has $k^2 - 1$ in place of $k^2$."),
    ),
    _claim(
        "expected-noise",
        "(86)",
        "The second term of (79), as printed, has an expectation proportional to $k$.",
        Quantity(
            "second term of (79)", _printed_noise, _printed_noise_on_walks, paper.expected_noise
        ),
        Proof("exact over printed is 1 − 1/k², which tends to 1", "expected_noise"),
        **for_large_k("It holds for large $k$; the exact form has $k - 1/k$ in place of $k$."),
    ),
    _claim(
        "expected-instability",
        "(87)",
        "For large $k$ the expected instability is the sum of (84) and (86).",
        _instability(paper.expected_instability),
        verdict=Verdict.OTHER_READING,
        reading=Reading(
            "population gradients",
            tuple(POPULATION.replace(dim=20, batch_size=1, tasks=k) for k in (10, 100, 400)),
        ),
        remark=r"It holds for large $k$ and small $\eta$ if SGD follows population gradients, as "
        "(79) does. With sampled gradients the instability still grows in proportion to $k$, but "
        r"the constant is close only if $\eta\operatorname{Tr}\Sigma_x/B$ is small.",
        cases=(REFERENCE.replace(dim=20, batch_size=1, tasks=400),),
        correction=lambda s: paper.expected_bias(s) * (1 + theory.replay_noise_ratio(s) / 2),
    ),
    _claim(
        "sampled-noise",
        "the noise of each gradient model",
        r"Sampling the gradients doubles the noise term of (79), and adds "
        r"$\frac{\eta}{4B}\operatorname{Tr}\Sigma_x\operatorname{Tr}(\Sigma_x S)$ to it.",
        _noise(_first_order_noise),
        Proof("the mean square of each kind of gradient is the stated trace", "replay_noise"),
        verdict=Verdict.APPROXIMATE,
        topic="the noise",
        remark=r"It holds to first order in $\eta$, where $S$ is the scatter divided by $k$.",
        cases=tuple(REFERENCE.replace(step_size=step) for _, step in SMALL_STEPS),
        in_paper=False,
    ),
]
