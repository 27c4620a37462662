"""The problem that a `Setting` poses: Gaussian tasks, on its drift or on given optima."""

import contextlib
import itertools
import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from driftbook.exact.other_tasks import expected_loss_matrix
from driftbook.exact.search import Search, duration_grid
from driftbook.exact.solver import TIE, Comparison, Geometry, Solver, own_duration, scored
from driftbook.learners.interface import DivergedError, Learner
from driftbook.model.agents import Agent
from driftbook.model.setting import FIELDS, Setting
from driftbook.model.validation import Array, ParameterError, invalid, optima_array
from driftbook.simulation.runs import simulate, simulate_together, standard_error, trajectories

_SETTLED = 45.0  # after this many time constants, a transient is below rounding
_LONGEST_ALTERNATION = 10**6
# In one tile of a sweep; more would gain little.
_STEP_SIZES_AT_ONCE, _SOLVED_AT_ONCE, _AGENTS_AT_ONCE = 8, 32, 4
_NUMBERS_AT_ONCE = 2**24
_ERRORS = ("error", "past_error", "lifelong_error")
_PARTS = ("stationary", "transient", "bias", "cross", "instability", "replay_noise")


def _alternation(setting: Setting) -> int:
    """Return the duration up to which odd and even N differ, as the mean iterate overshoots."""
    steepest = float(setting.rates.max())
    if steepest > 2 - _SETTLED / _LONGEST_ALTERNATION:
        most = (2 - _SETTLED / _LONGEST_ALTERNATION) / setting.spectrum.curvature.max()
        raise invalid("step_size", setting.step_size, f"below {most:.8g} to search over durations")
    return math.ceil(_SETTLED / (2 - steepest)) if steepest > 1 else 0


class InSetting:
    """A setting, with any of its parameters replaced. Its losses are excess losses."""

    PARAMETERS = FIELDS
    tie = TIE

    def __init__(self, setting: Setting, optima: ArrayLike | None, /, **changes: Any) -> None:
        self.setting, self.optima = setting.replace(**changes) if changes else setting, optima
        self.tasks = self.setting.tasks

    def errors(self, agent: Agent, durations: Array, lifelong: bool) -> Array:
        """Return the error for each duration: on the last task, or averaged over all."""
        solver = Solver(self.setting, agent, self.optima)
        return solver.by_duration(
            lambda n: solver.losses(solver.start(n), n).error, durations, lifelong
        )

    def transfer(self, agent: Agent, baseline: Agent, durations: Array | None) -> Array:
        """Return TE and the size of the terms in it: for each task, or by duration on the last."""
        pair = Comparison(self.setting, agent, baseline, self.optima)
        if durations is not None:
            return pair.by_duration(durations)
        return np.moveaxis(pair.transfer(own_duration(self.setting))[..., 0], 0, -1)

    def search(self, agent: Agent, baseline: Agent, lifelong: bool) -> Search:
        """Return where to look for the durations at which the agent wins."""
        setting, rates = self.setting, self.setting.rates
        pair = Comparison(setting, agent, baseline, self.optima)
        if pair.instability.ndim > 2:
            raise ParameterError(
                "a search over durations takes one sequence of optima, not a stack"
            )
        transfer = partial(pair.by_duration, lifelong=lifelong)
        slowest = min(rates.min(), 2 - rates.max(), pair.solvers[0].mode_rates.min())
        settled = end = math.ceil(_SETTLED / slowest)
        if instability := scored(pair.instability, lifelong)[0]:
            # From here on TE = a/N − I, which changes sign at a/I and never again.
            gap = transfer(np.array([float(settled)]))[0, 0] + instability
            end = max(settled, math.ceil(2 * settled * gap / instability))
        grid = duration_grid(min(settled, max(64, _alternation(setting))), end, 1.02)
        return Search(transfer, grid, self.tie, setting.step_size, setting.spectrum.curvature.max())

    def loss_matrix(self, agent: Agent) -> Array:
        """Return the exact loss at the end of each task, on every task."""
        return expected_loss_matrix(self.setting, agent, self.optima)

    def loss_matrices(self, agent: Agent | Learner, runs: int, seed: int) -> Array:
        """Return the same for each simulated run."""
        setting, inputs = self.setting, self.setting.matrix("input_cov")
        seen = trajectories(setting, agent, [setting.steps], runs, seed, optima=self.optima)
        gaps = (seen.iterates[:, :, 0] - seen.optima[:, [j]] for j in range(self.tasks))
        return np.stack([np.vecdot(gap @ inputs, gap) / 2 for gap in gaps], axis=-1)

    @staticmethod
    def columns(runs: int | None) -> tuple[str, ...]:
        """Return the names of what `evaluate` gives."""
        return _ERRORS + (tuple(f"{name}_stderr" for name in _ERRORS) if runs else _PARTS)

    def tile_shape(self, runs: int | None) -> tuple[int, int]:
        """Return how many cases and agents share their work: the draws, or the geometry."""
        tasks, dim = self.tasks, self.setting.dim
        if self.optima is not None:  # refused now, before any cell is evaluated
            optima_array(self.optima, tasks, dim)
        cells = max(1, _NUMBERS_AT_ONCE // ((runs + tasks) * tasks if runs else (dim + tasks) ** 2))
        agents = min(cells, _AGENTS_AT_ONCE)
        return min(cells // agents, _STEP_SIZES_AT_ONCE if runs else _SOLVED_AT_ONCE), agents

    @staticmethod
    def evaluate(
        cases: "list[InSetting]", agents: list[Any], runs: int | None, seed: int, **options: Any
    ) -> Array:
        """Return the `columns` (case, agent, column), with NaN where SGD is unstable.

        Cases differ in η alone, or without `runs` in N as well.
        """
        settings, optima = [case.setting for case in cases], cases[0].optima
        tile = np.full((len(cases), len(agents), len(InSetting.columns(runs))), np.nan)
        is_learner = isinstance(agents[0], Learner)  # which may go past the edge of SGD
        wanted = [i for i, each in enumerate(settings) if is_learner or each.is_stable]
        settings = [settings[i] for i in wanted]
        if not runs:
            tile[wanted] = _solved(settings, agents, optima)
        elif wanted:
            with contextlib.suppress(DivergedError):
                tile[wanted] = _simulated(settings, agents, runs, seed, optima=optima, **options)
        return tile


def _solved(settings: list[Setting], agents: list[Agent], optima: ArrayLike | None) -> Array:
    tile = np.empty((len(settings), len(agents), len(_ERRORS + _PARTS)))
    geometries: dict[int, Geometry] = {}
    for _, group in itertools.groupby(range(len(settings)), lambda i: settings[i].step_size):
        rows = list(group)
        steps = np.vstack([own_duration(settings[i]) for i in rows])
        for j, agent in enumerate(agents):
            solver = Solver(settings[rows[0]], agent, optima, geometries.get(j))
            geometries[j], losses = solver.geometry, solver.summary(solver.start(steps), steps)
            for column, name in enumerate(_ERRORS + _PARTS):
                tile[rows, j, column] = losses[name][-1]
    return tile


def _simulated(
    settings: list[Setting], agents: list[Any], runs: int, seed: int, **options: Any
) -> Array:
    setting = settings[0]
    if isinstance(agents[0], Learner):
        results = [simulate(setting, agents[0], runs, seed, **options)]
    else:
        sizes = [each.step_size for each in settings]
        results = simulate_together(setting, agents, runs, seed, step_sizes=sizes, **options)
    cells = []
    for result in results:
        lifelong = result.error.mean(axis=1) + setting.noise_std**2 / 2
        samples = np.column_stack([result.error[:, -1], result.past_error[:, -1], lifelong])
        cells.append([*samples.mean(axis=0), *standard_error(samples)])
    return np.reshape(cells, (len(settings), len(agents), -1))
