"""Measure by simulation what `expected` gives exactly.

Each function takes the `Runs` of a setting, and returns one sample a run, on the last task::

    runs = db.measure.Runs(db.Setting(), count=2000, seed=0)
    db.measure.transient(runs, db.JTL).mean()

It raises `Inconclusive`, and samples nothing, where a standard error would mislead.
"""

from driftbook.model.agents import ITL, JTL, Agent
from driftbook.model.validation import Array
from driftbook_tools.measure.least_squares import refit_loss
from driftbook_tools.measure.reliability import Inconclusive, has_heavy_tails
from driftbook_tools.measure.runs import Runs

__all__ = [
    "Inconclusive", "Runs", "bias", "error", "has_heavy_tails", "instability", "instability_noise",
    "past_error", "refit_loss", "scatter", "squared_centroid_move", "squared_lag",
    "squared_optimum", "squared_span", "start_distance", "start_offset", "stationary",
    "stationary_variance", "transfer_efficiency", "transient",
]  # fmt: skip


def squared_optimum(runs: Runs) -> Array:
    """Return the squared distance of the optimum from the origin."""
    return runs.walks["last"]


def squared_span(runs: Runs) -> Array:
    """Return the squared distance from the first optimum to the last."""
    return runs.walks["first to last"]


def squared_lag(runs: Runs) -> Array:
    """Return the squared distance from the optimum to the centroid of all optima."""
    return runs.walks["lag"]


def bias(runs: Runs) -> Array:
    """Return the excess loss at that centroid."""
    return runs.walks["bias"]


def scatter(runs: Runs) -> Array:
    """Return the summed squared distance of all optima from their centroid."""
    return runs.walks["scatter"]


def squared_centroid_move(runs: Runs) -> Array:
    """Return the squared distance that the centroid moves as the task arrives."""
    return runs.walks["move"]


def error(runs: Runs, agent: Agent) -> Array:
    """Return the excess loss, averaged over the steps of the task."""
    return runs.errors(agent)["error"]


def past_error(runs: Runs, agent: Agent) -> Array:
    """Return the mean excess loss on all tasks, at the end."""
    return runs.errors(agent)["past"]


def stationary(runs: Runs, agent: Agent) -> Array:
    """Return the excess loss once SGD has settled."""
    return runs.settled(agent)["loss"]


def stationary_variance(runs: Runs, agent: Agent) -> Array:
    """Return the squared distance from the agent's target once SGD has settled."""
    return runs.settled(agent)["variance"]


def transient(runs: Runs, agent: Agent) -> Array:
    """Return the error minus the stationary loss."""
    settled = stationary(runs, agent)  # perhaps of fewer runs
    return error(runs, agent)[: len(settled)] - settled


def start_distance(runs: Runs, agent: Agent) -> Array:
    """Return the squared distance from the iterate to the agent's target as the task begins."""
    return runs.start(agent)["iterate"]


def start_offset(runs: Runs, agent: Agent) -> Array:
    """Return an unbiased estimate of the same for the mean iterate, from two learners a run."""
    return runs.start(agent)["mean"]


def instability(runs: Runs, agent: Agent = JTL) -> Array:
    """Return the agent's stationary loss minus ITL's."""
    return runs.settled(agent, [ITL])["loss"] - runs.settled(ITL)["loss"]


def instability_noise(runs: Runs, agent: Agent = JTL) -> Array:
    """Return the part of the instability that is the iterate's spread about its target."""
    return runs.settled(agent, [ITL])["spread"] - runs.settled(ITL)["spread"]


def transfer_efficiency(runs: Runs, agent: Agent = JTL, baseline: Agent = ITL) -> Array:
    """Return the baseline's error minus the agent's."""
    return runs.errors(baseline, [agent])["error"] - error(runs, agent)
