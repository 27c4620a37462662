"""The interface for a learning method of your own."""

import inspect
import numbers
import traceback
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from driftbook.model.agents import FINETUNE, Agent
from driftbook.model.setting import Setting
from driftbook.model.validation import Array, ParameterError, invalid


class DivergedError(ParameterError):
    """The weights of a simulated learner blew up, so there is no loss to report."""


class LearnerError(ParameterError):
    """A learner's own code is at fault. Like a `SyntaxError`, this says where."""

    filename: str = ""
    lineno: int | None = None

    def at(self, method: Any, cause: BaseException | None = None) -> "LearnerError":
        """Point at the line of a method that raised `cause`, or else at its first."""
        if code := getattr(inspect.unwrap(method), "__code__", None):
            frames = traceback.walk_tb(cause.__traceback__ if cause else None)
            lines = (line for frame, line in frames if frame.f_code is code)
            self.filename, self.lineno = code.co_filename, next(lines, code.co_firstlineno)
        return self


class Learner(ABC):
    """A learning method in plain NumPy, over all runs at once. A subclass needs only `step`.

    A simulation trains a deep copy, with its own copy of the class's attributes too. So a learner
    may keep any state on `self`, and one instance can be run many times. With one seed it meets the
    optima, starting points and samples that every `Agent` meets, so differences are paired.

    Attributes
    ----------
    theta
        (runs, dim): the weights that are scored, set to the starting point before `start`.
        To train other weights than these, keep those in an attribute of your own.
    replay
        The `Agent` whose samples it is fed; by default `FINETUNE`, the current task alone. If that
        agent restarts, every task begins with a fresh copy of the learner. `begin_task` may choose
        another for that task and the next ones; if that one restarts, `theta` alone starts afresh.
    rng
        A seeded ``numpy.random.Generator`` for the learner's own draws.
    setting
        The `Setting` that is being simulated, or None on a stream.
    """

    theta: Array
    replay: Agent = FINETUNE
    rng: np.random.Generator
    setting: Setting | None

    def start(self) -> None:  # noqa: B027
        """Set up any other state. Optional."""

    def begin_task(self, k: int) -> None:  # noqa: B027
        """Act as task k = 1, 2, … begins, before its first loss is taken. Optional."""

    @abstractmethod
    def step(self, x: Array, y: Array, step_size: float) -> None:
        """Update `theta` from inputs x (runs, batch, dim) and labels y (runs, batch)."""

    def _require_room(self, runs: int, dim: int) -> None:  # noqa: B027
        """Refuse, before anything is drawn, sizes at which its state would not fit in memory."""

    @property
    def name(self) -> str:
        """The label in results and figures. Unless you set it, the class and its parameters."""
        label = repr(self).replace(type(self).__qualname__, type(self).__name__, 1)
        if "replay" in vars(self) and "replay=" not in label:  # a dataclass shows only its fields
            opening = f"{label[:-1]}, " if label.endswith(")") else f"{label}("
            label = f"{opening}replay={self.replay})"
        return vars(self).get("name", label)

    @name.setter
    def name(self, name: str) -> None:
        vars(self)["name"] = name

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        options = ", ".join(
            f"{name}={value}"
            for name, value in vars(self).items()
            if isinstance(value, numbers.Real | str | Agent) and not name.startswith("_")
        )
        return f"{type(self).__name__}({options})" if options else type(self).__name__


class ReadyMade(Learner):
    """A learner that equals another of its class with the same options and replay."""

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        ours: dict[str, Any] = vars(self) | {"replay": self.replay, "name": ""}
        theirs: dict[str, Any] = vars(other) | {"replay": other.replay, "name": ""}
        return ours.keys() == theirs.keys() and all(
            value is theirs[key] or np.array_equal(value, theirs[key])
            for key, value in ours.items()
        )

    def __hash__(self) -> int:
        return hash(type(self))  # its options can be changed, and a key must still be found


def replay_of(agent: object) -> Agent:
    """Return the agent that chooses the samples: an `Agent` itself, or a `Learner`'s `replay`."""
    if isinstance(agent, Agent):
        return agent
    if not isinstance(agent, Learner):
        allowed = "an Agent, such as driftbook.JTL, or an instance of a Learner, such as Mine()"
        raise invalid("agent", agent, allowed)
    if not isinstance(agent.replay, Agent):
        raise invalid(f"the replay of {agent}", agent.replay, "an Agent, such as driftbook.JTL")
    return agent.replay
