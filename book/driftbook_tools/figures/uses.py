"""Which parameters a figure really uses: change one, and see whether its numbers change.

That takes minutes for the whole book, so `uses.json` keeps each finding under a hash of the
figure's code. A new or edited figure is measured when needed. Run this module to keep that too.
"""

import json
import re
import tempfile
from collections.abc import Callable, Collection, Mapping
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from driftbook.model.validation import ParameterError
from driftbook_tools import notebooks
from driftbook_tools.citing.records import Record
from driftbook_tools.figures.run_figure import run_figure
from driftbook_tools.measure.reliability import MIN_RUNS
from driftbook_tools.messages import report
from driftbook_tools.parameters.definition import (
    DATA_OPTIONS,
    FIGURE_RUNS,
    PARAMETERS,
    Parameters,
    content_key,
    resolve,
)
from driftbook_tools.publish import footnotes

KEPT = Path(__file__).with_name("uses.json")
_WORDS = re.compile(r'\b(?:title|caption|alt)=f?("""|").*?\1', re.DOTALL)
_SIZES = ("dim", "steps", "tasks", "batch_size")
_SMALL = {"dim": 2, "steps": 5, "tasks": 3, "runs": 64}
_OTHER = {
    **{"dim": 3, "steps": 60, "tasks": 4, "batch_size": 2, "runs": 65, "seed": 1},
    **{"input_cov": "geometric:0.5", "drift_cov": "geometric:0.3", "prior_cov": 2, "noise_std": 3},
    **{"step_size": 0.03, "gradient": "population", "drift": "trend"},
    **{"agent": "window:2", "baseline": "decay:0.5", "agents": "decay:0.5", "data": "cars"},
}


def _gives(rows: list[list[Any]], figure: str, given: Mapping[str, Any]) -> bool:
    """Whether a figure has these numbers at the `given` parameters, but for rounding."""
    again = run_figure(figure, resolve(given)).plot.rows
    old, new = (np.nan_to_num(np.array([r[3:] for r in each], float)) for each in (rows, again))
    return old.shape == new.shape and np.allclose(old, new, 1e-9, 1e-12 * abs(new).max(axis=0))


def _idle(names: Collection[str], are_idle: Callable[[Collection[str]], bool]) -> set[str]:
    """Return the names that make no difference. One run settles it if none of them does."""
    if len(names) > 1 and are_idle(names):
        return set(names)
    return {name for name in names if are_idle([name])}


def measure(figure: str) -> list[str]:
    """Return the parameters of its chapter that change a figure's numbers, in a small case."""
    report(f"Finding the parameters that {figure} uses.")
    names = notebooks.parameters_used(notebooks.notebook_of(figure))
    with tempfile.TemporaryDirectory() as folder:
        np.save(optima := Path(folder, "optima.npy"), [[0, 1], [2, 1], [1, 3]])
        start, changes = dict[str, Any](_SMALL), _OTHER | {"optima": optima}
        try:
            shown = run_figure(figure, resolve(start))
        except ParameterError:  # it is drawn only from a reader's optima, which settle dim too
            start["optima"] = changes.pop("optima")
            shown = run_figure(figure, resolve(start))
            del changes["dim"]

        def are_idle(some: Collection[str]) -> bool:
            return _gives(shown.plot.rows, figure, start | {name: changes[name] for name in some})

        tried = changes.keys() & names
        likely = tried & {*shown.about["fixed"], "runs", "seed", "optima"}
        idle = _idle(tried - likely, are_idle) | {name for name in likely if are_idle([name])}
        if "runs" in idle and not _gives(shown.plot.rows, figure, start | {"runs": MIN_RUNS}):
            idle -= {"runs", "seed"}  # the small case had too few for any dot
    return [name for name in names if name not in idle.union(DATA_OPTIONS * ("data" in idle))]


def _key(figure: str) -> str:
    """Return a figure's name, with a hash of all its code but the words under it."""
    notebook = notebooks.notebook_of(figure)
    code = [_WORDS.sub("", cell) for cell in notebooks.code_cells(notebook, figure)]
    return f"{figure} {content_key([notebooks.parameters_used(notebook), code])[:8]}"


def parameters_of(figure: str) -> list[str]:
    """Return the parameters that a figure really uses."""
    kept = json.loads(KEPT.read_bytes()).get(_key(figure))
    return measure(figure) if kept is None else kept.split()


def remarks(record: Record, parameters: Parameters) -> str:
    """Say which of the reader's changes a figure holds fixed, sweeps or does not use."""
    figure, given = record["figure"], parameters.changes()
    taken = given.keys() & notebooks.parameters_used(notebooks.notebook_of(figure))
    used, usual = parameters_of(figure) if taken else [], resolve({}).plain()
    idle = given.keys() - taken
    if "runs" not in used or parameters.runs >= FIGURE_RUNS:
        idle.add("runs")
    # Any other value is called idle only after a run without it. A figure that uses a stream, or
    # what it sweeps, may still pass over this one. No such run may simulate more than the reader's.
    smaller = {name for name in _SIZES if "seed" in used and given.get(name, inf) < usual[name]}
    sure = set(used) - ({"data", *record["swept"]} - smaller)
    suspects = taken - {*sure, "runs", *footnotes.held(record["fixed"], given), *DATA_OPTIONS}

    def are_idle(names: Collection[str]) -> bool:
        left_out = [*names, *(DATA_OPTIONS * ("data" in names))]
        defaults = {name: PARAMETERS[name].default for name in left_out}
        try:
            return _gives(record["numbers"]["rows"], figure, parameters.plain() | defaults)
        except ParameterError:  # the defaults do not go with the rest
            return set(names).isdisjoint(used)

    return footnotes.on_given(record, given, idle | _idle(suspects, are_idle))


if __name__ == "__main__":
    found = {_key(name): " ".join(parameters_of(name)) for name in notebooks.figure_chapters()}
    KEPT.write_text(f"{json.dumps(found, indent=1)}\n", encoding="utf-8")
