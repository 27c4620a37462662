"""The best that any learner can do."""

import numpy as np
from numpy.typing import ArrayLike

from driftbook.learners.interface import ReadyMade
from driftbook.model.setting import Setting
from driftbook.model.validation import Array, count, covariance, invalid

_MAX_COVARIANCES = 250_000_000  # numbers in all; an update holds three copies


def _persistence(setting: Setting) -> float:
    recursion = setting.drift.recursion
    if recursion is None or not recursion.fresh_steps:
        raise invalid("the drift", str(setting.drift), "RandomWalk or MeanReverting for Kalman")
    return recursion.persistence


class Kalman(ReadyMade):
    """The Kalman filter (Kalman, 1960), whose weights are the posterior mean of the optimum.

    On the walk and under mean reversion no learner has a lower expected loss on the current task,
    at any step. It refuses other drifts. It starts at zero, as the optimum does, whatever
    `prior_cov` is, and takes no step size.

    In a simulation it knows the drift, ΣΔ and σ of the setting that is simulated, so in a sweep it
    follows each cell's. On a stream it assumes those of `setting`, and is no floor. There `prior`
    can say how unsure it is of that zero: it is the covariance of the optimum before the first
    task, as a number, a list (the diagonal) or a matrix.

    Noise below about a millionth of the labels' own spread counts as that much.
    """

    def __init__(self, setting: Setting, prior: ArrayLike = 0) -> None:
        if not isinstance(setting, Setting):
            raise invalid("setting", setting, "a Setting")
        _persistence(setting)
        self.assumed, self.prior = setting, covariance("prior", prior, definite=False)

    def __repr__(self) -> str:
        return f"Kalman(prior={self.prior})" if self.prior else "Kalman"

    def _require_room(self, runs: int, dim: int) -> None:
        count("runs × dim² for Kalman", runs * dim**2, (1, _MAX_COVARIANCES))
        if isinstance(self.prior, tuple) and len(self.prior) != dim:
            raise invalid("prior", f"size {len(self.prior)}", f"a number or of size {dim}")

    def start(self) -> None:
        runs, dim = self.theta.shape
        model = (self.setting or self.assumed).replace(dim=dim, prior_cov=self.prior)
        self.persistence, self.noise = _persistence(model), model.noise_std**2 + 1e-300
        # In the eigenbasis of Σx, inputs of very different sizes do not round each other away.
        self.basis = model.spectrum.basis
        self.drift_cov, prior = (
            self.basis.T @ model.matrix(name) @ self.basis for name in ("drift_cov", "prior_cov")
        )
        self.theta, self.cov = np.zeros((runs, dim)), np.tile(prior, (runs, 1, 1))

    def begin_task(self, k: int) -> None:
        self.theta *= self.persistence
        self.cov = self.persistence**2 * self.cov + self.drift_cov
        self.rounding = 1e-12 * len(self.basis) * self.cov.diagonal(axis1=1, axis2=2)

    def step(self, x: Array, y: Array, step_size: float) -> None:
        mean, turned = self.theta @ self.basis, x.swapaxes(0, 1) @ self.basis
        # With no noise the covariance falls to rounding error, which must not be divided by.
        noises = np.maximum(self.noise, np.einsum("bri,ri->br", turned**2, self.rounding))
        for inputs, label, noise in zip(turned, y.T, noises, strict=True):
            direction = np.einsum("rij,rj->ri", self.cov, inputs)
            spread = np.sqrt(np.maximum(np.einsum("ri,ri->r", direction, inputs), 0) + noise)
            gain = direction / spread[:, None]
            mean += gain * ((label - np.einsum("ri,ri->r", inputs, mean)) / spread)[:, None]
            self.cov -= np.einsum("ri,rj->rij", gain, gain)
        self.theta = mean @ self.basis.T
