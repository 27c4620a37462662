"""Keep what a learner remembers in one simulation out of the next."""

import copy
import inspect
from typing import Any

import numpy as np

from driftbook.learners.interface import Learner, LearnerError


def _class_attributes(learner: Learner) -> dict[str, Any]:
    """Return the data that all instances of its class share, such as ``buffer = []``."""
    found: dict[str, Any] = {}
    for kind in reversed(type(learner).__mro__):
        if kind not in Learner.__mro__:
            found |= vars(kind)
    return {
        name: value
        for name, value in found.items()
        if not name.startswith(("__", "_abc_"))
        and not (hasattr(type(value), "__get__") or inspect.ismodule(value))
    }


def isolated_copy(learner: Learner) -> Learner:
    """Return a deep copy that has the attributes of its class as its own."""
    twin = copy.deepcopy(learner)
    for name, value in _class_attributes(learner).items():
        try:
            vars(twin).setdefault(name, value if name == "replay" else copy.deepcopy(value))
        except TypeError as error:
            what = f"{type(learner).__name__}.{name} cannot be copied; set it up in start"
            raise LearnerError(what).at(learner.step) from error
    return twin


def class_state(learner: Learner) -> dict[str, bytes | str]:
    """Return enough of its class's attributes to notice a change."""
    return {
        name: value.tobytes() if isinstance(value, np.ndarray) else repr(value)
        for name, value in _class_attributes(learner).items()
    }


def require_unchanged(learner: Learner, before: dict[str, bytes | str]) -> None:
    """Refuse a learner that went round its copy, and wrote to its class."""
    for name, _ in class_state(learner).items() - before.items():
        raise LearnerError(
            f"{type(learner).__name__}.{name} changed on the class itself, so it would leak into "
            f"the next simulation; use self.{name}"
        ).at(learner.step)
