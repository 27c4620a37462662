"""The experiment: its tasks, its data and its SGD."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from driftbook.model import validation
from driftbook.model.drift import Drift, RandomWalk
from driftbook.model.validation import LARGEST, SMALLEST, Array, ParameterError, invalid
from driftbook.support.roots import crossing

COVARIANCES = ("input_cov", "drift_cov", "prior_cov")
GRADIENTS = ("sampled", "population")
DEFAULT_DIM = 5
SPECTRUM_FORMS = "power-law:A (variance i is 1/i^A) or geometric:R (each is R times the last)"


class UnstableError(ParameterError):
    """The step size is so large that the expected loss of SGD diverges."""


def unstable(step_size: float, edge: float, of: str) -> UnstableError:
    """Make the error that gives the largest stable step size."""
    return UnstableError(
        f"step_size must be below {edge:.8g}, the largest stable step size for {of}; "
        f"got {step_size:.12g}"
    )


class Spectrum(NamedTuple):
    """The eigenbasis of Σx, and the diagonals of the three covariances in it."""

    basis: Array
    curvature: Array
    drift: Array
    prior: Array


def _named_spectrum(name: str, text: str, dim: int) -> tuple[str, Array]:
    """Return the proper spelling of a named spectrum, and its diagonal."""
    index = np.arange(1.0, dim + 1)
    kinds = {
        "power-law": lambda a: ("power-law", a, index ** -validation.real(name, a, 0, 100)),
        "geometric": lambda r: ("geometric", r, validation.real(name, r, 0, 1) ** (index - 1)),
    }
    forms = f"a number, a list (the diagonal), a square matrix, {SPECTRUM_FORMS}"
    kind, number, diagonal = validation.choice(name, text, kinds, forms)
    if name == "input_cov" and diagonal[-1] < SMALLEST:
        raise invalid(name, text, f"positive definite (no variance below {SMALLEST:g})")
    return f"{kind}:{number + 0.0!r}".removesuffix(".0"), diagonal


@dataclass(frozen=True, kw_only=True)
class Setting:
    """An immutable description of one experiment. The defaults are the book's reference case.

    A covariance is a number (times the identity), a list (the diagonal), a matrix, or a named
    diagonal that starts at 1: ``"power-law:1"`` is 1, 1/2, 1/3, … and ``"geometric:0.5"`` halves.

    Parameters
    ----------
    dim
        The dimension d. If left out it is the size of a covariance, or else 5.
    input_cov
        Σx, the covariance of the inputs; positive definite.
    drift_cov
        ΣΔ, the covariance of one step of the optimum.
    prior_cov
        Σ₀, the covariance of the zero-mean starting point.
    noise_std
        σ, the standard deviation of the label noise.
    step_size
        η. An unstable one is accepted here, and refused by whatever would run it.
    batch_size
        B, the samples in one step.
    steps
        N, the steps in one task.
    tasks
        K, the number of tasks.
    gradient
        ``"sampled"`` is real SGD. ``"population"`` replaces x xᵀ by Σx and keeps the task draw
        and the label noise.
    drift
        How the optimum moves: a `Drift`, or a name such as ``"mean-reverting:0.7"``.
    """

    dim: int = None  # type: ignore[assignment]  # always a number once constructed
    input_cov: Any = 1.0
    drift_cov: Any = 1.0
    prior_cov: Any = 0.0
    noise_std: float = 1.0
    step_size: float = 0.05
    batch_size: int = 4
    steps: int = 20
    tasks: int = 10
    gradient: Literal["sampled", "population"] = "sampled"
    drift: Drift = dataclasses.field(default_factory=RandomWalk)

    def __post_init__(self) -> None:
        clean: dict[str, Any] = {
            name: validation.covariance(name, getattr(self, name), definite=name == "input_cov")
            for name in COVARIANCES
            if not isinstance(getattr(self, name), str)
        }
        sizes = {name: len(value) for name, value in clean.items() if isinstance(value, tuple)}
        source, dim = next(iter(sizes.items()), ("dim", DEFAULT_DIM))
        if self.dim is not None:
            source, dim = "dim", validation.count("dim", self.dim)
        for name, size in sizes.items():
            if size != dim:
                raise invalid(name, f"size {size}", f"a number or of size {dim}, to match {source}")
        for name in COVARIANCES:
            if name not in clean:
                clean[name] = _named_spectrum(name, getattr(self, name), dim)[0]
        clean["dim"] = dim
        for name in ("batch_size", "steps", "tasks"):
            clean[name] = validation.count(name, getattr(self, name))
        clean["noise_std"] = validation.real("noise_std", self.noise_std, 0, LARGEST)
        clean["step_size"] = validation.real("step_size", self.step_size, SMALLEST, LARGEST)
        if not isinstance(self.gradient, str) or self.gradient not in GRADIENTS:
            raise invalid("gradient", self.gradient, "'sampled' or 'population'")
        if isinstance(self.drift, str):
            clean["drift"] = Drift.parse(self.drift)
        elif not isinstance(self.drift, Drift):
            raise invalid("drift", self.drift, "a Drift or its name, such as 'seasonal:12'")
        for name, value in clean.items():
            object.__setattr__(self, name, value)

    def replace(self, **changes: Any) -> "Setting":
        """Return a copy with some parameters changed."""
        return dataclasses.replace(self, **changes)

    def matrix(self, name: str) -> Array:
        """Return the covariance called `name` as a (dim, dim) matrix."""
        given = getattr(self, name)
        if isinstance(given, str):
            return np.diag(_named_spectrum(name, given, self.dim)[1])
        value = np.array(given)
        return value if value.ndim == 2 else np.diag(np.broadcast_to(value, self.dim))

    @cached_property
    def spectrum(self) -> Spectrum:
        """The covariances in the eigenbasis of Σx; no more of them enters the expected loss."""
        inputs = self.matrix("input_cov")
        others = self.matrix("drift_cov"), self.matrix("prior_cov")
        if np.count_nonzero(inputs) == self.dim:
            curvature, basis = inputs.diagonal().copy(), np.eye(self.dim)
            drift, prior = (other.diagonal().clip(0) for other in others)
        else:
            curvature, basis = np.linalg.eigh(inputs)
            drift, prior = ((basis * (other @ basis)).sum(axis=0).clip(0) for other in others)
        spectrum = Spectrum(basis, curvature, drift, prior)
        for array in spectrum:
            array.flags.writeable = False
        return spectrum

    @property
    def rates(self) -> Array:
        """The share ηλ of the mean error that one step removes, along each eigenvector of Σx."""
        return self.step_size * self.spectrum.curvature

    @property
    def is_isotropic(self) -> bool:
        """Whether every covariance is a multiple of the identity."""
        matrices = map(self.matrix, COVARIANCES)
        return all(np.array_equal(each, each[0, 0] * np.eye(self.dim)) for each in matrices)

    def isotropic(self) -> "Setting":
        """Return the isotropic stand-in with the same Tr Σx, Tr ΣxΣΔ and Tr ΣxΣ₀."""
        _, curvature, drift, prior = self.spectrum
        if self.is_isotropic:
            return self.replace(input_cov=curvature[0], drift_cov=drift[0], prior_cov=prior[0])
        share = curvature / curvature.sum()
        return self.replace(
            input_cov=curvature.mean(), drift_cov=share @ drift, prior_cov=share @ prior
        )

    def _is_stable_at(self, step_size: float) -> bool:
        # D is a diagonal minus a rank-one matrix, so its definiteness is a scalar condition.
        rates = step_size * self.spectrum.curvature
        noise = (self.gradient == "sampled") / self.batch_size
        room = 2 - rates * (1 + noise)
        return bool(room.min() > 0 and noise * (rates / room).sum() < 1)

    @property
    def is_stable(self) -> bool:
        """Whether the expected loss of SGD stays bounded."""
        return self._is_stable_at(self.step_size * (1 + 1e-14))  # the edge itself, up to rounding

    @cached_property
    def max_step_size(self) -> float:
        """The stability edge. SGD is mean-square stable exactly for step sizes below it."""
        return crossing(self._is_stable_at, 2 / float(self.spectrum.curvature.max()))

    def require_stable(self) -> None:
        """Raise `UnstableError`, with the largest stable step size, unless SGD is stable."""
        if not self.is_stable:
            of = "this input_cov, dim, batch_size and gradient"
            raise unstable(self.step_size, self.max_step_size, of)

    def require_stable_mean(self) -> None:
        """Raise `UnstableError` unless the mean iterate converges, which asks less: ηλ < 2."""
        if self.rates.max() >= 2:
            raise unstable(self.step_size, 2 / self.spectrum.curvature.max(), "the mean iterate")


FIELDS = tuple(field.name for field in dataclasses.fields(Setting))


def as_dict(setting: Setting, unlike: Setting | None = None) -> dict[str, Any]:
    """Return a setting's parameters by name: all, or those in which it is `unlike` another."""
    found = {name: getattr(setting, name) for name in FIELDS}
    return {n: value for n, value in found.items() if not unlike or value != getattr(unlike, n)}


def require_setting(setting: object, on_a_stream: str = "backtest") -> Setting:
    """Return `setting`, if it is one. Otherwise say what to call `on_a_stream`."""
    if not isinstance(setting, Setting):
        raise invalid("setting", setting, f"a Setting; for a Stream, call {on_a_stream}")
    return setting
