"""Train a `Learner` on a setting's Gaussian tasks, with the very draws that the kernel makes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from driftbook.learners.interface import Learner, replay_of
from driftbook.model.agents import ITL, Agent
from driftbook.model.setting import Setting
from driftbook.model.validation import Array, invalid
from driftbook.simulation.loop import Source, only_at, train
from driftbook.simulation.plain import loss_so_far
from driftbook.simulation.runner import Runner, block_numbers, require_feasible


class GaussianSource(Source):
    """The blocks of a `Runner`, all at once and in the setting's own coordinates."""

    def __init__(
        self,
        setting: Setting,
        learner: Learner,
        runs: int,
        seed: int,
        optima: ArrayLike | None,
        first_run: int,
        replica: int = 0,
    ) -> None:
        if setting.gradient != "sampled":
            allowed = f"'sampled' for {learner}: a Learner is fed samples, not population gradients"
            raise invalid("gradient", setting.gradient, allowed)
        self.setting: Setting | None = setting
        self.dim, self.tasks, self.steps = setting.dim, setting.tasks, setting.steps
        self.batch_size, self.step_size = setting.batch_size, setting.step_size
        self.durations: Sequence[int] = [setting.steps] * setting.tasks
        indices, self._wanted = block_numbers(runs, first_run)
        self.runs = int(runs)
        require_feasible(setting, self.runs, 3 * (self.tasks + self.batch_size) * (self.dim + 3))
        learner._require_room(self.runs, self.dim)
        # With ITL there is a starting point for each task, in case the learner chooses to restart.
        self.runner = Runner(setting, [replay_of(learner), ITL], seed, optima, replica)
        # A key of two numbers is no block's key.
        self.own_seed = np.random.SeedSequence(
            self.runner.seed, spawn_key=(int(first_run), replica)
        )
        self.rng = np.random.default_rng(self.own_seed)

        block = self.runner.block(indices)
        self._draws, self._starts, self._optima = block.draws, block.starts, block.optima
        self.stride = max(1, 2**16 // (len(self._optima) * self.batch_size * self.dim))
        # Its axes are (tasks, dim, runs).
        self.white_optima = np.moveaxis(self._optima[self._wanted], 0, -1).copy()
        largest = max(np.abs(self._optima).max(), np.abs(self._starts).max(), setting.noise_std)
        self.scale = float(largest / np.sqrt(setting.spectrum.curvature.min()))

    def start(self, task: int) -> Array:
        return self._starts[task].T[self._wanted] @ self.runner.unwhiten

    def follow(self, replay: Agent, task: int) -> None:
        k, rules = task + 1, self.runner.rules
        weights = only_at(k, replay).replay_matrix(k)
        keep, alias = np.zeros((k, k)), np.zeros((k, k), np.int32)
        self.runner.kernels.alias_tables(weights, keep, alias)
        rules.keep[0, task, :k], rules.alias[0, task, :k] = keep[task], alias[task]
        rules.replays[0, task] = weights[task, :task].any()

    def batches(self, task: int, first: int) -> tuple[Array, Array]:
        step, steps = task * self.steps + first, min(self.stride, self.steps - first)
        draw, rules = self.runner.kernels.draw_batches, self.runner.rules
        white, y = draw(rules, self._draws, self._optima, step, steps)
        # In memory the runs come last, so that NumPy's inner loops are long.
        x = self.runner.whiten.T @ np.moveaxis(white[:, self._wanted], 1, -1)
        return np.moveaxis(x, -1, 1), y[:, self._wanted].mT.copy().mT


def errors(learner: Learner, source: GaussianSource) -> tuple[Array, Array]:
    """Return the error of `Simulated`, and the whitened weights as each task ends."""
    error, ends = np.zeros((source.tasks, source.runs)), np.zeros_like(source.white_optima)
    for task, _, path in train(learner, source):
        white = source.runner.whiten @ path.mT
        gaps, ends[task] = white[:-1] - source.white_optima[task], white[-1]
        error[task] += np.einsum("sir,sir->r", gaps, gaps)
    return error.T / (2 * source.steps), ends


def past_errors(ends: Array, source: GaussianSource) -> Array:
    """Return the past error of `Simulated`."""
    so_far = np.zeros((source.dim, source.runs)), np.zeros(source.runs)
    tasks = enumerate(zip(ends, source.white_optima, strict=True))
    return np.transpose([loss_so_far(end, optimum, k, *so_far) for k, (end, optimum) in tasks])


def points(learner: Learner, source: GaussianSource, within: list[int]) -> Array:
    """Return each optimum, then the iterates, whitened: (runs, tasks, 1 + len(within), dim)."""
    require_feasible(source, source.runs, source.tasks * (1 + len(within)) * source.dim)
    seen = np.empty((source.runs, source.tasks, 1 + len(within), source.dim))
    seen[:, :, 0] = np.moveaxis(source.white_optima, -1, 0)
    places = {step: n for n, step in enumerate(within, 1)}
    for task, first, path in train(learner, source):
        for step in places.keys() & range(first, first + len(path)):
            seen[:, task, places[step]] = path[step - first] @ source.runner.whiten.T
    return seen
