"""Why a released record may not reproduce: its figure was corrected, or retired."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from driftbook_tools.citing.records import Record
from driftbook_tools.figures.comparison import Difference, printable
from driftbook_tools.parameters.definition import Parameters

TABLES_CORRECTED_IN = "0.4.0"
RETIRED = ("real-winners", "real-durations", "methods-on-streams")
_LAST_WITH_RETIRED = "9d71726"
_CONTESTS = ("floor", "your-method", "forgetting")
_WEATHER = "gaps in the features of the stream weather were filled with a mean that knew the future"


class Correction(NamedTuple):
    """A change to recorded numbers: which records it `concerns`, and which points it `moves`."""

    version: str
    why: str
    concerns: Callable[[Record, Parameters], bool]
    moves: Callable[[Difference], bool] = lambda _: True
    other_runs: bool = False  # the recorded dots were not wrong, but of other random draws


def _is_drawn(found: Difference) -> bool:
    return found.series.kind in ("simulated", "one run")


def _input_cov(record: Record) -> np.ndarray:
    return np.array(record["fixed"].get("input_cov", 1))


def _has_gaps(parameters: Parameters) -> bool:
    return parameters.stream is not None and bool((np.diff(parameters.stream.periods) > 1).any())


def _is_from_browser(record: Record) -> bool:
    return "matplotlib" not in record["dependencies"]


_CORRECTIONS = (
    Correction(
        "0.4.0",
        "runs were drawn along the eigenvectors of input_cov, which differ between machines, and "
        "now depend on the matrix alone",
        lambda record, _: (cov := _input_cov(record)).ndim == 2 and bool(np.triu(cov, 1).any()),
        _is_drawn,
        other_runs=True,
    ),
    Correction(
        "0.4.0",
        "fewer runs than the book's drew walks of their own, and now take the first of the book's",
        lambda record, given: record["figure"] == "outside-the-quadratic" and given.runs < 400,
        _is_drawn,
        other_runs=True,
    ),
    Correction("0.4.0", _WEATHER, lambda record, _: record["shipped"] == "weather"),
    Correction(
        "0.4.0",
        _WEATHER,
        lambda record, _: record["figure"] == "real-refits",
        lambda found: found.series.panel == "b" and found.x == 1,
    ),
    Correction(
        "0.4.0",
        "a window or a decay counted the tasks in the table, and now counts missing periods too",
        lambda record, given: record["figure"] == "real-refits" and _has_gaps(given),
        lambda found: (
            found.series.name.startswith(("Window", "Decay"))
            if found.series.panel == "a"
            else found.x == 5  # the reader's table follows the five streams
        ),
    ),
    Correction(
        "0.4.0",
        "the browser's 32-bit integers overflowed in (83)",
        lambda record, _: record["figure"] == "lag" and _is_from_browser(record),
        lambda found: found.series.kind == "printed" and (found.x or 0) > 1024,
    ),
    Correction(
        "0.4.0",
        "the browser's 32-bit integers overflowed, and cut the axis of durations short",
        lambda record, _: (
            _is_from_browser(record)
            and any(r[1] == "N*" and 10 * (r[3] or 0) >= 2**31 for r in record["numbers"]["rows"])
        ),
        lambda found: found.series.name != "N*" and found.series.kind == "exact",
    ),
    Correction(
        "0.3.0",
        "the search for each method's step size could stop at a local minimum of its loss",
        lambda record, _: record["figure"] in _CONTESTS,
        _is_drawn,
    ),
    Correction(
        "0.3.0",
        "the Kalman filter lost its accuracy where the inputs' variances were far apart",
        lambda record, _: record["figure"] in _CONTESTS and _input_cov(record).ndim > 0,
        _is_drawn,
    ),
)


def is_older(record: Record, version: str) -> bool:
    """Whether a record was made before `version`."""
    made, then = (
        [int(part) for part in re.findall(r"[0-9]{1,9}", str(each))]
        for each in (record.get("version"), version)
    )
    return made < then


def since(old: Record, new: Record, parameters: Parameters) -> list[Correction]:
    """Return the corrections that concern an `old` record, whose figure is now `new`."""
    record = old | {"fixed": new["fixed"]}  # which format 1 lacks
    return [c for c in _CORRECTIONS if is_older(old, c.version) and c.concerns(record, parameters)]


def retirement(figure: str, commit: str | None = None) -> str:
    """Say why a figure is gone, and which commit makes it: a record's own, or else the last."""
    return (
        f"{figure} was retired in 0.4.0, because it ranked one pass of SGD with hindsight, which "
        f"is not how anyone retrains. Commit {printable(commit or _LAST_WITH_RETIRED)} remakes it"
    )
