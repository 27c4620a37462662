"""The formulas of Section A.6 exactly as printed, whatever their standing. See `claims` for that.

From Lanzillotta, Samiei, Precup, Pascanu and Vernade, "To Retain or to Adapt? Generalizing
Continual Learning", arXiv:2607.05609. The task number k is ``setting.tasks``. A matrix-valued
formula returns its multiple of ΣΔ.

The section leaves τ, ξ_N and ρ_μ to other parts of the paper. Ours are a reconstruction. A formula
raises `ParameterError` where it has no meaning: with ηλ ≥ 2 in ξ_N or ρ_μ, or with too few tasks.
"""

import math

import numpy as np

from driftbook.exact import series
from driftbook.model.setting import Setting
from driftbook.model.validation import Array, invalid
from driftbook.support.roots import crossing


def _traces(setting: Setting) -> tuple[float, float, float]:
    """Return Tr ΣΔ, Tr ΣxΣΔ and Tr Σx²ΣΔ."""
    _, curvature, drift, _ = setting.spectrum
    return float(drift.sum()), float(curvature @ drift), float(curvature**2 @ drift)


def _require_task(k: int, first: int) -> None:
    if not np.all(np.greater_equal(k, first)):
        raise invalid("the task number k", k, f"at least {first} in this formula")


def tau(setting: Setting) -> float:
    """Return τ = 4η (our reconstruction; only ξ_N/τ matters)."""
    return 4 * setting.step_size


def _xi(rates: Array, steps: float) -> Array:
    return 2 * rates * series.power_sum(rates * (2 - rates), np.array(float(steps)))


def xi(setting: Setting) -> Array:
    """Return the eigenvalues of ξ_N = (I − Q^2N)(I − ηΣx/2)⁻¹ (our reconstruction)."""
    setting.require_stable_mean()
    return _xi(setting.rates, setting.steps)


def contraction_gap(setting: Setting) -> float:
    """Return 1 − ρ_μ, where ρ_μ = ‖Q^N‖ (our reconstruction)."""
    setting.require_stable_mean()
    rates = setting.rates
    slowest = np.minimum(rates, 2 - rates).min()
    return float(slowest * series.power_sum(slowest, np.array(float(setting.steps))))


def loss(setting: Setting, theta: Array, optimum: Array) -> float:
    """Return the expected loss, (77)."""
    gap = theta - optimum
    return float(gap @ setting.matrix("input_cov") @ gap + setting.noise_std**2) / 2


def next_optimum(optimum: Array, increment: Array) -> Array:
    """Return the optimum of the next task, (78)."""
    return optimum + increment


def instability_noise(setting: Setting, scatter: Array) -> float:
    """Return the second term of (79), given the scatter's diagonal in the eigenbasis of Σx."""
    scale = setting.step_size / (4 * setting.tasks * setting.batch_size)
    return float(scale * setting.spectrum.curvature**2 @ scatter)


def lag_double_sum(increments: Array) -> Array:
    """Return the lag vector from the increments (k, dim) by the double sum, (80)."""
    later = [increments[j:].sum(axis=0) for j in range(1, len(increments) + 1)]
    return -np.sum(later, axis=0) / len(increments)


def lag_weights(k: int) -> Array:
    """Return the weight of each increment Δ₁..Δₖ in the lag vector, (81)."""
    _require_task(k, 1)
    return -np.arange(k) / k


def pairwise_scatter(optima: Array) -> Array:
    """Return the scatter matrix of the optima (k, dim) from their differences, (82)."""
    total = sum((optima - row).T @ (optima - row) for row in optima)
    return np.asarray(total) / (2 * len(optima))


def lag_covariance(k: int) -> float:
    """Return the covariance of the lag vector, (83)."""
    _require_task(k, 1)
    return (k - 1.0) * k * (2.0 * k - 1) / 6 / k**2.0  # in a browser, NumPy's integers have 32 bits


def expected_bias(setting: Setting) -> float:
    """Return the expected first term of the instability, (84)."""
    return setting.tasks / 6 * _traces(setting)[1]


def distance_covariance(i: int, j: int) -> int:
    """Return the covariance of θ*ⁱ − θ*ʲ, from the line before (85)."""
    return abs(i - j)


def expected_scatter(k: int) -> float:
    """Return the expected scatter, (85)."""
    _require_task(k, 1)
    return k**2.0 / 6


def expected_noise(setting: Setting) -> float:
    """Return the expected second term of the instability, (86)."""
    return setting.step_size * setting.tasks / (24 * setting.batch_size) * _traces(setting)[2]


def expected_instability(setting: Setting) -> float:
    """Return the expected instability, (87)."""
    return expected_bias(setting) + expected_noise(setting)


def transient(setting: Setting, energy: Array) -> float:
    """Return the transient error (88), given the diagonal of μ̃₀μ̃₀ᵀ + Σ̃₀ in Σx's eigenbasis."""
    return float(xi(setting) @ energy) / (setting.steps * tau(setting))


def itl_initial_energy(setting: Setting) -> float:
    """Return ITL's expected squared distance from the optimum at a restart, (89)."""
    return float(setting.spectrum.prior.sum()) + setting.tasks * _traces(setting)[0]


def stationary_trace(setting: Setting) -> float:
    """Return Tr Σ∞ of ITL, from the line after (90)."""
    return setting.step_size * setting.noise_std**2 / (2 * setting.batch_size)


def itl_transient_bound(setting: Setting) -> float:
    """Return the lower bound on ITL's expected transient, (90)."""
    energy = itl_initial_energy(setting) + setting.spectrum.prior.sum() - stationary_trace(setting)
    return float(xi(setting).min() / (tau(setting) * setting.steps) * energy)


def centroid_move(lag: Array, k: int) -> Array:
    """Return Δμ from the lag vector, for k ≥ 2, from the line before (91)."""
    _require_task(k, 2)
    return -lag / (k - 1)


def centroid_move_energy(setting: Setting) -> float:
    """Return the expected squared move of the centroid, for k ≥ 2, (91)."""
    k = setting.tasks
    _require_task(k, 2)
    return (2 * k - 1) / (6 * k * (k - 1)) * _traces(setting)[0]


def initial_error_bound(setting: Setting, previous: float) -> float:
    """Return the bound on e_k given e_(k−1), for k ≥ 2, from the line after (91)."""
    return math.sqrt(centroid_move_energy(setting)) + (1 - contraction_gap(setting)) * previous


def drift_intensity(setting: Setting) -> float:
    """Return d_k for large k, from the line before (92)."""
    return (_traces(setting)[0] / (3 * setting.tasks)) ** 0.5


def jtl_initial_energy(setting: Setting) -> float:
    """Return JTL's expected squared initial error, (92)."""
    return (drift_intensity(setting) / contraction_gap(setting)) ** 2


def duration_threshold(setting: Setting) -> float:
    """Return the N at which the last inequality of A.5 turns, filled in with (87) and (89).

    Its constant C is read as γ_min of (90), which depends on N, so this solves for N.
    """
    setting.require_stable_mean()
    instability = expected_instability(setting)
    if not instability:
        return math.inf if itl_initial_energy(setting) else 0.0
    scale = itl_initial_energy(setting) / (tau(setting) * instability)
    rates = setting.rates
    return crossing(lambda n: scale * _xi(rates, n).min() - n, float(scale / (1 - rates.min() / 2)))
