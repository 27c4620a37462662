"""Why a released record may not reproduce: its figure was corrected, or retired."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from driftbook.model.validation import Array
from driftbook_tools.citing.records import Record
from driftbook_tools.figures.comparison import Difference, printable
from driftbook_tools.parameters.definition import Parameters

TABLES_CORRECTED_IN = "0.4.0"
RETIRED = ("real-winners", "real-durations", "methods-on-streams")
_LAST_WITH_RETIRED = "9d71726"
_CONTESTS = ("floor", "your-method", "forgetting")
# The panels, or the series, whose runs draw nothing from the given input_cov.
_WITHOUT_INPUTS = {
    **{"lag": ["b"], "scatter": ["a", "b"], "single-walks": ["a", "b"]},
    **{"instability": ["b"], "itl-transient": ["a"], "lms-theory": ["b"]},
    "walk": ["optima", "last optimum", "centroid", "lag"],
}


class Case(NamedTuple):
    """A `difference` from an older `record`, with that record's `parameters` as read today."""

    record: Record
    parameters: Parameters
    difference: Difference

    def is_in(self, *figures: str) -> bool:
        return self.record["figure"] in figures

    @property
    def is_of_runs(self) -> bool:
        return self.difference.series.kind in ("simulated", "one run")

    @property
    def input_cov(self) -> Array:
        return np.array(self.record["fixed"].get("input_cov", 1))


class Correction(NamedTuple):
    """A change to recorded numbers: what was so before a `version`, and what it `explains`."""

    version: str
    before: str
    explains: Callable[[Case], bool]
    other_runs: bool = False  # the recorded dots were not wrong, but of other random draws


def _draws_correlated_inputs(case: Case) -> bool:
    unmoved = set(case.difference.series[:2]) & set(_WITHOUT_INPUTS.get(case.record["figure"], ()))
    is_correlated = case.input_cov.ndim == 2 and bool(np.triu(case.input_cov, 1).any())
    return case.is_of_runs and is_correlated and not unmoved


def _reads_weather(case: Case) -> bool:
    place = case.difference.series.panel, case.difference.x
    return case.record["shipped"] == "weather" or (case.is_in("real-refits") and place == ("b", 1))


def _overflowed(case: Case) -> bool:
    (_, name, kind), rows = case.difference.series, case.record["numbers"]["rows"]
    if "matplotlib" in case.record["dependencies"]:  # which no browser has
        return False
    if case.is_in("phase-transition") and kind == "exact" and name != "N*":
        return any(row[1] == "N*" and 10 * (row[3] or 0) >= 2**31 for row in rows)
    return case.is_in("lag") and kind == "printed" and (case.difference.x or 0) > 1024


_CORRECTIONS = (
    Correction(
        "0.4.0",
        "runs were drawn along the eigenvectors of input_cov, which differ between machines",
        _draws_correlated_inputs,
        other_runs=True,
    ),
    Correction(
        "0.4.0",
        "fewer runs than the book's drew walks of their own, and not the first of the book's",
        lambda c: c.is_in("outside-the-quadratic") and c.is_of_runs and c.parameters.runs < 400,
        other_runs=True,
    ),
    Correction("0.4.0", "gaps in the stream weather were filled from its future", _reads_weather),
    Correction("0.4.0", "the 32-bit integers of a browser overflowed", _overflowed),
    Correction(
        "0.3.0",
        "the search for each method's step size could stop at a local minimum of its loss",
        lambda case: case.is_in(*_CONTESTS) and case.is_of_runs,
    ),
    Correction(
        "0.3.0",
        "the Kalman filter lost its accuracy where the inputs' variances were far apart",
        lambda case: case.is_in(*_CONTESTS) and case.is_of_runs and case.input_cov.ndim > 0,
    ),
)


def is_older(record: Record, version: str) -> bool:
    """Whether a record was made before `version`."""
    made, then = (
        [int(part) for part in re.findall(r"[0-9]{1,9}", str(each))]
        for each in (record.get("version"), version)
    )
    return made < then


def explaining(case: Case) -> list[Correction]:
    """Return the corrections, since its record, that account for a difference."""
    return [c for c in _CORRECTIONS if is_older(case.record, c.version) and c.explains(case)]


def retirement(figure: str, commit: str | None = None) -> str:
    """Say why a figure is gone, and which commit makes it: a record's own, or else the last."""
    return (
        f"{figure} was retired in 0.4.0, because it ranked one pass of SGD with hindsight, which "
        f"is not how anyone retrains. Commit {printable(commit or _LAST_WITH_RETIRED)} remakes it"
    )
