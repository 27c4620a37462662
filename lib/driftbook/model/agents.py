"""Agents. An agent is a rule for replaying tasks, plus whether it restarts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from driftbook.model.validation import (
    Array,
    ParameterError,
    choice,
    count,
    finite_array,
    flag,
    invalid,
    real,
)


@dataclass(frozen=True)
class Agent:
    """A learner that runs SGD on a mixture of the tasks seen so far.

    Parameters
    ----------
    name
        The label in results and figures.
    weights
        ``weights(k)`` gives k non-negative numbers: how often to draw tasks 1..k while on task k.
        They need not sum to one.
    restarts
        Whether every task starts from a fresh draw of the prior, not from the last iterate.
    """

    name: str = field(compare=False)
    weights: Callable[[int], ArrayLike] = field(repr=False)
    restarts: bool = False

    def __post_init__(self) -> None:
        if not callable(self.weights):
            raise invalid("weights", self.weights, "a function from k to k replay weights")
        object.__setattr__(self, "name", str(self.name))
        object.__setattr__(self, "restarts", flag("restarts", self.restarts))

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def parse(text: str, name: str = "agent") -> "Agent":
        """Return the built-in agent that a text such as ``"jtl"`` or ``"window:3"`` names."""
        return choice(name, text, _KINDS, FORMS)

    @property
    def spelling(self) -> str | None:
        """The text that `parse` turns into this agent; None for one of your own."""
        if isinstance(self.weights, Fading):
            length, rate = self.weights.length or 1, self.weights.rate
            for text in ("itl", "jtl", "finetune", f"window:{length}", f"decay:{rate!r}"):
                built_in = self.parse(text)
                if built_in == self and built_in.name == self.name:
                    return text
        return None

    def replay_matrix(self, tasks: int) -> Array:
        """Return the normalised weights, one row a task: lower triangular, (tasks, tasks)."""
        if isinstance(self.weights, Fading):  # these depend on age alone: no loop, no checks
            newest_last = np.concatenate([self.weights(tasks), np.zeros(tasks - 1)])
            rows = sliding_window_view(newest_last, tasks)[::-1]
            return rows / rows.sum(axis=1, keepdims=True)
        matrix = np.zeros((tasks, tasks))
        for k in range(1, tasks + 1):
            name, allowed = f"weights({k}) of agent {self}", f"{k} non-negative numbers, not all 0"
            row = finite_array(name, self.weights(k), allowed, kinds="biuf", largest=1e300)
            if row.shape != (k,) or row.min() < 0 or not row.any():
                raise invalid(name, row, allowed)
            matrix[k - 1, :k] = row / row.sum()
        return matrix


@dataclass(frozen=True)
class Fading:
    """Weights ``rate**age`` on the last `length` tasks, or on all of them."""

    rate: float = 1.0
    length: int | None = None

    def __call__(self, k: int) -> Array:
        age = np.arange(k - 1.0, -1, -1)
        return self.rate**age * (age < (self.length or k))


# `dataclasses.replace` calls a class with the fields of `Agent`, so these two take those as well.


class Window(Agent):
    """Replay the last `n` tasks uniformly, and never restart."""

    def __init__(self, n: int | None = None, **fields: Any) -> None:
        if "weights" not in fields:
            n = count("the window length n", n, (1, 10**9))
            fields = {"name": f"Window({n})", "weights": Fading(length=n)} | fields
        super().__init__(**fields)


class Decay(Agent):
    """Replay with weights proportional to ``r**age``, 0 ≤ r ≤ 1, and never restart."""

    def __init__(self, r: float | None = None, **fields: Any) -> None:
        if "weights" not in fields:
            r = real("the decay rate r", r, 0, 1)
            fields = {"name": f"Decay({r:.15g})", "weights": Fading(rate=r)} | fields
        super().__init__(**fields)


ITL = Agent("ITL", Fading(length=1), restarts=True)
JTL = Agent("JTL", Fading())
FINETUNE = Agent("Fine-tuning", Fading(length=1))

FORMS = "itl, jtl, finetune, window:N (N ≥ 1) or decay:R (0 ≤ R ≤ 1)"
_KINDS: dict[str, Callable[..., Agent]] = {
    "itl": lambda: ITL,
    "jtl": lambda: JTL,
    "finetune": lambda: FINETUNE,
    "fine-tuning": lambda: FINETUNE,
    "window": Window,
    "decay": Decay,
}


def require_agent(agent: object) -> Agent:
    """Return `agent`, if it is one."""
    if hasattr(agent, "step"):
        raise ParameterError(
            f"exact values need an Agent, and {agent} is a Learner, which has no closed form; "
            "call simulate, sweep with method='simulate', or backtest with runs"
        )
    if not isinstance(agent, Agent):
        raise invalid("agent", agent, "an Agent, such as driftbook.JTL or driftbook.Window(3)")
    return agent
