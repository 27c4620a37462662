"""Names that a release offered, and that have since moved. Each is found when first asked for.

This is the one place where the science knows of `driftbook_tools`.
"""

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from driftbook_tools import measure as measure
    from driftbook_tools.tables.read_stream import read_stream as read_stream

_TOOLS = ("claims", "cli", "execute", "figures", "measure", "publish", "site")
# A package takes its modules along, but for those listed by themselves.
MODULES = {f"driftbook.{name}": f"driftbook_tools.{name}" for name in _TOOLS} | {
    "driftbook.exact.durations": "driftbook.questions.durations",
    "driftbook.exact.moments": "driftbook.streams.moments",
    "driftbook.inputs": "driftbook_tools.tables",
    "driftbook.inputs.streams": "driftbook_tools.tables.read_stream",
    "driftbook.publish.cli": "driftbook_tools.cli",
    "driftbook.streams.backtests": "driftbook.questions.backtests",
}
# For each module, the names that it has lost, and the module that now has them.
NAMES = {
    "driftbook": {"read_stream": "driftbook_tools.tables.read_stream"}
    | dict.fromkeys(("Advice", "advise"), "driftbook_tools.advice.advise"),
    "driftbook_tools.publish.prose": dict.fromkeys(
        ("details", "summary", "tally"), "driftbook_tools.publish.verdicts"
    ),
}


def forward(module: str) -> Callable[[str], Any]:
    """Return a ``__getattr__`` for `module`, which finds what has moved out of it."""

    def find(name: str) -> Any:
        if f"{module}.{name}" in MODULES:
            return importlib.import_module(f"{module}.{name}")
        if name not in NAMES[module]:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(importlib.import_module(NAMES[module][name]), name)

    return find


class _Importer:
    """Imports a moved module under its old name too, as the very same object."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        package, _dot, module = name.rpartition(".")
        if name not in MODULES and package not in MODULES:
            return None
        moved = MODULES.get(name) or f"{MODULES[package]}.{module}"
        return ModuleSpec(name, self, origin=moved)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.origin)


sys.meta_path.insert(0, _Importer())
