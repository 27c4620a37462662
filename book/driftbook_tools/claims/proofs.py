"""Proofs for every number of tasks k. The book shows each function under its equation.

Each does a sum or takes a limit in SymPy, and compares the result with the function of
`driftbook.paper` that the figures use, by calling that with a symbol for k.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np
import sympy as sp

from driftbook import paper
from driftbook.model.setting import Setting
from driftbook.model.validation import COUNT_LIMITS

i, j, k, m, B = sp.symbols("i j k m B", positive=True, integer=True)
eta = sp.Symbol("eta", positive=True)


def same(one: Any, other: Any) -> bool:
    """Whether two rational functions are equal."""
    return bool(sp.cancel(sp.nsimplify(one - other, rational=True)) == 0)


def tends_to_one(ratio: Any) -> bool:
    """Whether a ratio tends to 1 as k grows."""
    return bool(sp.limit(sp.nsimplify(ratio, rational=True), k, sp.oo) == 1)


def with_tasks(tasks: Any) -> Any:
    """Return a setting with symbols for k, η and B, in which Σx = 2 and ΣΔ = 3."""
    spectrum = Setting(dim=1, input_cov=2, drift_cov=3).spectrum
    return SimpleNamespace(tasks=tasks, step_size=eta, batch_size=B, spectrum=spectrum)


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
    """Set (83) against (84), with Tr ΣxΣΔ = 6."""
    exact = paper.lag_covariance(k) * 6 / 2
    ratio = exact / paper.expected_bias(with_tasks(k))
    return same(ratio, (1 - 1 / k) * (1 - 1 / (2 * k))) and tends_to_one(ratio)


def expected_scatter() -> bool:
    """Add up the distances over the pairs j < i, each of which (82) counts twice."""
    distances = 2 * sp.summation(i - j, (j, 1, i), (i, 1, k))
    ratio = distances / (2 * k) / paper.expected_scatter(k)
    return same(distances, (k**3 - k) / 3) and same(ratio, 1 - 1 / k**2) and tends_to_one(ratio)


def expected_noise() -> bool:
    """Put the exact scatter into (79), with Tr Σx²ΣΔ = 12."""
    exact = eta / (4 * k * B) * (k**2 - 1) / 6 * 12
    ratio = exact / paper.expected_noise(with_tasks(k))
    return same(ratio, 1 - 1 / k**2) and tends_to_one(ratio)


def centroid_move_energy() -> bool:
    """On task k + 1, add up the squared weights in the centroid's move, with Tr ΣΔ = 3."""
    weight = paper.centroid_move(-(m - 1) / (k + 1), k + 1)
    squares = sp.summation(sp.expand(weight**2), (m, 2, k + 1))
    return same(squares * 3, paper.centroid_move_energy(with_tasks(k + 1)))


def drift_intensity() -> bool:
    """On task k + 1, set (91) against its form for large k."""
    later = with_tasks(k + 1)
    ratio = paper.centroid_move_energy(later) / paper.drift_intensity(later) ** 2
    return same(ratio, 1 + 1 / (2 * k)) and tends_to_one(ratio)
