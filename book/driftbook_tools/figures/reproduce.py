"""Re-run a figure from its record, and compare the numbers."""

import math
import reprlib
from pathlib import Path
from typing import Any

import numpy as np

from driftbook.model.validation import ParameterError, invalid
from driftbook_tools import notebooks
from driftbook_tools.citing import records
from driftbook_tools.citing.records import Record
from driftbook_tools.figures import corrections
from driftbook_tools.figures.remake import make_figure
from driftbook_tools.parameters.definition import DATA_OPTIONS, Parameters, resolve

TOLERANCE = 1e-9  # of a series' largest value: other machines round differently
_LISTED = 10
_OTHER_BASIS = (
    "Only simulated numbers differ, and input_cov is a matrix. Runs are drawn along its "
    "eigenvectors, whose signs depend on the machine, so these may be other, equally valid runs."
)

Series = tuple[str, str, str]  # its panel, name and kind


def _parameters(record: Record, files: dict[str, Path]) -> Parameters:
    """Return the recorded parameters, with the reader's files if they are the recorded ones."""
    recorded, needed = record["parameters"], records.file_needed(record)
    if needed and needed not in files:
        raise ParameterError(
            f"this figure was drawn from a file of {needed}, of which its record keeps only a "
            f"hash; give that file with --{needed} FILE"
        )
    for name in files:
        if not recorded.get(name):
            raise ParameterError(f"this figure was drawn from no file of {name}; drop --{name}")
    options = {name: recorded.get(name) for name in DATA_OPTIONS if "data" in files}
    try:
        parameters = resolve(records.typed_parameters(record) | options | files)
        for name, file in files.items():
            if parameters.public()[name] != recorded[name]:
                raise invalid(f"--{name}", str(file), f"the {name} that the figure was drawn from")
    except ParameterError as error:
        if files and corrections.is_older(record, corrections.READER_CORRECTED_IN):
            raise ParameterError(
                f"{error}. The record is from version {_printable(record.get('version'))}: the "
                "reader of tables has since been corrected, and may read that file otherwise"
            ) from None
        raise
    return parameters


def _printable(value: Any) -> str:
    return value if isinstance(value, str) and value.isprintable() else reprlib.repr(value)


def _called(series: Series) -> str:
    return "panel {}, {} ({})".format(*map(_printable, series))


def _by_series(record: Record) -> dict[Series, list[list[Any]]]:
    """Return the points of each series, with none for one that is listed and has lost its rows."""
    found: dict[Series, list[list[Any]]] = {
        (panel, each["series"], each["kind"]): []
        for panel, about in record["numbers"].get("panels", {}).items()
        for each in about["series"]
    }
    for panel, name, kind, *numbers in record["numbers"]["rows"]:
        found.setdefault((panel, name, kind), []).append(numbers)
    return found


def _same_code(old: Record, new: Record) -> bool:
    edited = old.get("changed") or new.get("changed")
    return bool(new.get("commit")) and old.get("commit") == new["commit"] and not edited


def differing_numbers(old: Record, new: Record) -> list[str]:
    """Describe each recorded number that the new figure lacks. Later code may add series."""
    before, after, found = _by_series(old), _by_series(new), []
    for series in before | after if _same_code(old, new) else before:
        was, now = before.get(series, []), after.get(series, [])
        if len(was) != len(now):
            found.append(f"{_called(series)}: {len(was)} points, now {len(now)}")
            continue
        for column, name in enumerate(new["numbers"]["columns"][3:]):
            # A standard error is known only as well as its mean.
            sizes = (abs(row[1 if name == "stderr" else column] or 0) for row in now)
            rounding = TOLERANCE * max(sizes, default=0)
            for old_row, row in zip(was, now, strict=True):
                a, b = old_row[column], row[column]
                if a != b and (None in (a, b) or not math.isclose(a, b, abs_tol=rounding)):
                    found.append(f"{_called(series)}, at x = {row[0]}: {name} was {a}, now {b}")
    return found


def changed_versions(old: Record, new: Record) -> list[str]:
    """Describe how the code and its dependencies differ between two records."""

    def versions(record: Record) -> dict[str, Any]:
        own = {"driftbook": "version", "commit": "commit", "local changes": "changed"}
        return record["dependencies"] | {name: record.get(key) for name, key in own.items()}

    before, after = versions(old), versions(new)
    return [
        f"{name} was {_printable(before[name])}, now {value}"
        for name, value in after.items()
        if before.get(name, value) != value
    ]


def _listing(heading: str, lines: list[str], most: int | None = None) -> list[str]:
    shown = lines[:most]
    if len(lines) > len(shown):
        shown.append(f"and {len(lines) - len(shown):,} more")
    return [heading, *(f"  {line}" for line in shown)] if lines else []


def reproduce(
    path: Path, output: Path, optima: Path | None = None, data: Path | None = None
) -> tuple[bool, str]:
    """Redraw a figure into `output/reproduced`. Return whether its numbers agree, and a report."""
    old = records.read(path)
    if old["own_code"]:
        raise ParameterError(
            f"{path} holds the record of '{_printable(old['figure'])}', made with version "
            f"{_printable(old.get('version'))}. {records.NOT_THE_BOOKS} A record holds no code, so "
            "nothing was run: ask its author for the notebook or script"
        )
    figure = notebooks.figure_named(old["figure"])
    files = {name: file for name, file in (("optima", optima), ("data", data)) if file}
    new = make_figure(figure, _parameters(old, files), output / "reproduced")

    if differing := differing_numbers(old, new):
        heading = f"The numbers of {figure} differ, in {len(differing):,} places:"
        lines = _listing(heading, differing, _LISTED)
        lines += _listing("This figure was corrected after its record:", corrections.since(old))
        is_matrix = np.ndim(new["parameters"]["input_cov"]) == 2
        if is_matrix and all("(simulated)" in each or "(one run)" in each for each in differing):
            lines.append(_OTHER_BASIS)
    else:
        lines = [f"The numbers of {figure} agree, at all {len(old['numbers']['rows']):,} points."]
        gained = sorted(map(_called, _by_series(new).keys() - _by_series(old).keys()))
        lines += _listing("Series that are not in the record, and were not compared:", gained)
    if amended := old.get("amended"):
        lines.append(f"The record was corrected as it was read: {_printable(amended)}.")
    lines += _listing("Versions that changed:", changed_versions(old, new)) or [
        "No version changed."
    ]
    return not differing, "\n".join(lines)
