"""Proofs for every number of tasks k. The book shows each function under its equation.

Each derives a formula in SymPy, with a symbol for k and for each entry of Σx and ΣΔ, which are
3 × 3. It then compares the result with the function that the book's numbers come from.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np
import sympy as sp

from driftbook import paper
from driftbook.model.setting import Setting
from driftbook.model.validation import COUNT_LIMITS
from driftbook_tools.claims import instability, transient

i, j, k, m, t, B, N = sp.symbols("i j k m t B N", positive=True, integer=True)
eta = sp.Symbol("eta", positive=True)
x, v, mu = (sp.Matrix(sp.symbols(f"{name}:3")) for name in ("x", "v", "mu"))
Sigma_x, Sigma_D = (
    sp.Matrix(3, 3, lambda a, b, name=name: sp.Symbol(f"{name}{min(a, b)}{max(a, b)}"))
    for name in "XD"
)

# The library takes numbers. These matrices do not commute, so one trace cannot pass for another.
_INPUTS, _DRIFT = [[4, 1, 0], [1, 3, 1], [0, 1, 2]], [[2, 0, 1], [0, 5, 2], [1, 2, 7]]
_ENTRIES = dict(zip([*Sigma_x, *Sigma_D], np.ravel([_INPUTS, _DRIFT]).tolist(), strict=True))


def _rational(value: Any) -> Any:
    """Return an expression with each float as the fraction that it rounds."""
    value = sp.sympify(value)
    floats = value.atoms(sp.Float)
    return value.xreplace({f: sp.Rational(f).limit_denominator(10**10) for f in floats})


def same(one: Any, other: Any) -> bool:
    """Whether two rational functions are equal."""
    return bool(sp.cancel(_rational(one) - _rational(other)) == 0)


def mean(polynomial: Any, covariance: Any) -> Any:
    """Return the mean of a polynomial in a Gaussian x, by Stein's lemma."""

    def moment(monomial: Any) -> Any:  # E[x[a] g] is the sum over b of C[a, b] E[∂g/∂x[b]]
        if not monomial.has(*x):
            return monomial
        a = next(a for a in range(3) if monomial.has(x[a]))
        return sum(exact[a, b] * moment((monomial / x[a]).diff(x[b])) for b in range(3))

    exact, terms = _rational(covariance), sp.Poly(polynomial, *x).terms()
    return sum(size * moment(sp.prod(map(pow, x, powers))) for powers, size in terms)


def is_coded(formula: Any, function: Any, **changes: Any) -> bool:
    """Whether a function of a setting gives this formula, with symbols for k, η, B and N."""
    spectrum = Setting(input_cov=_INPUTS, drift_cov=_DRIFT).spectrum
    symbols = {"tasks": k, "step_size": eta, "batch_size": B, "steps": N} | changes
    return same(formula.xreplace(_ENTRIES), function(SimpleNamespace(spectrum=spectrum, **symbols)))


def lag_weights() -> bool:
    """Increment m enters the double sum (80) once for each task j < m."""
    weight = -sp.summation(1, (j, 1, m - 1)) / k
    at, most = sp.lambdify((m, k), weight, "math"), COUNT_LIMITS["tasks"][1]
    # `lag_weights` returns an array, so it is tried at every k that the book accepts.
    gaps = (paper.lag_weights(n) - at(np.arange(1, n + 1), n) for n in range(1, most + 1))
    return same(weight, -(m - 1) / k) and all(abs(gap).max() < 1e-15 for gap in gaps)


def lag_covariance() -> bool:
    """Add up the squares of the weights in (81)."""
    squares = sp.summation((m - 1) ** 2, (m, 2, k)) / k**2
    return same(squares, paper.lag_covariance(k))


def expected_bias() -> bool:
    """Average the bias over a lag with the covariance (83), and set that against (84)."""
    exact = mean(x.dot(Sigma_x * x) / 2, paper.lag_covariance(k) * Sigma_D)
    printed = k / 6 * (Sigma_x * Sigma_D).trace()
    ratio = (1 - 1 / k) * (1 - 1 / (2 * k))
    return same(exact, ratio * printed) and is_coded(printed, paper.expected_bias)


def expected_scatter() -> bool:
    """Add up the distances over the pairs j < i, each of which (82) counts twice."""
    distances = 2 * sp.summation(i - j, (j, 1, i), (i, 1, k))
    ratio = distances / (2 * k) / paper.expected_scatter(k)
    return same(distances, (k**3 - k) / 3) and same(ratio, 1 - 1 / k**2)


def expected_noise() -> bool:
    """Put the exact scatter into (79), and set that against (86)."""
    exact = eta / (4 * k * B) * mean(x.dot(Sigma_x**2 * x), (k**2 - 1) / 6 * Sigma_D)
    printed = eta * k / (24 * B) * (Sigma_x**2 * Sigma_D).trace()
    return same(exact, (1 - 1 / k**2) * printed) and is_coded(printed, paper.expected_noise)


def replay_noise() -> bool:
    """Square the gradient from a task whose optimum is v away, and average over the input x."""

    def traces(S: Any) -> dict[str, Any]:
        steep = (Sigma_x**2 * S).trace()
        return {"population": steep, "sampled": 2 * steep + Sigma_x.trace() * (Sigma_x * S).trace()}

    def coded(setting: Any) -> Any:
        return instability.first_order_noise(setting, setting.spectrum.drift)

    # S is the mean of vvᵀ over the tasks, and the traces are linear in it. ΣΔ stands for any S.
    return all(
        same(mean(g.dot(g), Sigma_x), traces(v * v.T)[model])
        and is_coded(eta / (4 * B) * traces(Sigma_D)[model], coded, gradient=model)
        for model, g in {"population": Sigma_x * v, "sampled": x * x.T * v}.items()
    )


def centroid_move_energy() -> bool:
    """On task k + 1, add up the squared weights in the centroid's move."""
    weight = paper.centroid_move(-(m - 1) / (k + 1), k + 1)
    squares = sp.summation(sp.expand(weight**2), (m, 2, k + 1))
    return is_coded(mean(x.dot(x), squares * Sigma_D), paper.centroid_move_energy, tasks=k + 1)


def drift_intensity() -> bool:
    """Set (91) against its form for large k."""
    exact, printed = (2 * k - 1) / (6 * k * (k - 1)) * Sigma_D.trace(), Sigma_D.trace() / (3 * k)
    is_printed = is_coded(printed, lambda setting: paper.drift_intensity(setting) ** 2)
    return same(exact / printed, 1 + 1 / (2 * (k - 1))) and is_printed


def cross_term() -> bool:
    """Sum the cross term over the steps by induction, with P for Q to the power of the step."""
    one, P = sp.eye(3), sp.Matrix(3, 3, sp.symbols("p:9"))

    def loss(error: Any) -> Any:
        return error.dot(Sigma_x * error) / 2

    def total(power: Any) -> Any:
        return -v.dot((one - power) * mu) / eta

    offset = -P * mu  # of the mean weights from the centroid
    at_this_step = loss(offset + v) - loss(offset) - loss(v)
    return total(one) == 0 and same(total((one - eta * Sigma_x) * P) - total(P), at_this_step)


def cross_limit() -> bool:
    """Multiply the lag by the centroid's move of t tasks ago, and let k grow."""
    move, lag = (m - 1) / (j * (j - 1)), -(m - 1) / k  # the weights of increment m, on task j
    product = sp.summation(sp.expand(move * lag), (m, 2, j))
    limit = sp.limit(sp.cancel(product.subs(j, k - t)), k, sp.oo)
    # That move enters (I − Qᴺ)μ̃₀ through (I − Qᴺ)Qᴺᵗ. These matrices add up to I, and the product
    # is bounded and has one limit for every t.
    cross = -mean(x.dot(x), Sigma_D) * limit / (eta * N)
    return same(product, -(2 * j - 1) / (6 * k)) and is_coded(cross, transient.cross_limit)
