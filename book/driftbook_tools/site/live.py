"""The site's folder `live`: the runtime, and this build's scripts, streams and code.

Each of the two has a folder that is named after its contents. So a browser cannot mix two builds,
and releases can share a runtime.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from driftbook_tools import notebooks, sources
from driftbook_tools.live.rerun import OF_FILES, Described
from driftbook_tools.parameters.cell import cell_values
from driftbook_tools.parameters.definition import DATA_OPTIONS, FIGURE_RUNS, PARAMETERS
from driftbook_tools.parameters.resolve import Parameters
from driftbook_tools.publish import contests
from driftbook_tools.publish.figures import citation
from driftbook_tools.publish.figures.figure import figure_in
from driftbook_tools.site import runtime
from driftbook_tools.site.downloads import INDEX
from driftbook_tools.tables.read_stream import packed
from driftbook_tools.tables.shipped import SHIPPED
from driftbook_tools.values import as_typed

_MANUAL = "book/manual/live"
FIRST_RUNS = 256  # behind the dots, until the reader asks for more
PREVIEW_RUNS = 8  # behind a first look at a figure that has few exact values
_IN_A_BROWSER: dict[str, dict[str, Any]] = {
    "dim": {"meaning": "dimension"},
    "runs": {"meaning": "simulated runs behind a dot"},
    "data": {"meaning": "a shipped stream", "allowed": ", ".join(SHIPPED), "examples": [*SHIPPED]},
}


def _start(parameters: Parameters) -> dict[str, Any]:
    """Return the parameters that a page starts from. Nothing of a reader's files is in them."""
    if any(getattr(parameters, name) for name in DATA_OPTIONS) or not parameters.shipped:
        parameters = replace(parameters, stream=None, data_file=None)
    fewer = replace(parameters, optima=None, runs=min(parameters.runs, FIRST_RUNS))
    return cell_values(fewer, PARAMETERS.keys() - OF_FILES)


def describe(
    about: dict[str, Any],
    record: dict[str, Any],
    parameters: Parameters,
    where: citation.Publication,
    left_out: Sequence[str] = (),
) -> Described:
    """Return all that a page needs to run a figure again."""
    start = _start(parameters)
    known = {key: about[key] for key in ("name", "number", "command")}
    known["manual"] = where.address(_MANUAL) if _MANUAL in left_out else f"../../{_MANUAL}.html"
    if about["reads"] and not start.get(about["reads"]):
        return known | {"needs": about["reads"]}
    notebook = notebooks.read(notebooks.chapters()[about["chapter"]])
    figure = figure_in(notebook, about["name"], notebooks.page_of(about["chapter"]))
    if "runs" not in figure.uses:
        start["runs"] = parameters.runs
    if is_contest := any("book.compare(" in code for code in figure.sources):
        start["runs"] = min(parameters.runs, about["runs"])  # at which the build has its results
    kinds = [row[2] for row in record["numbers"]["rows"]]
    # A single run is too few for `book.sample`, so that exact curves come at once.
    preview = 1 if kinds.count("simulated") < 0.75 * len(kinds) else PREVIEW_RUNS
    has_preview = "runs" in figure.uses or any("is_preview" in code for code in figure.sources)
    return (
        known
        | figure.as_json()
        | {
            "where": asdict(where),
            "paper": citation.PAPER_BIBTEX,
            "is_contest": is_contest,
            "start": start,
            "parameters": [
                {key: getattr(PARAMETERS[name], key) for key in ("symbol", "meaning", "allowed")}
                | {
                    "name": name,
                    "start": "" if value is None else as_typed(value).removesuffix(".0"),
                }
                | _IN_A_BROWSER.get(name, {})
                for name, value in start.items()
            ],
            "preview": preview if has_preview else 0,  # how many runs a first look has
            "most_runs": about.get("runs", FIGURE_RUNS) if "runs" in figure.uses else 0,
        }
    )


def describe_chapter(
    executed: notebooks.Notebook,
    page: str,
    figures: dict[str, Described],
    parameters: Parameters,
    where: citation.Publication,
    left_out: Sequence[str] = (),
) -> dict[str, Any]:
    """Return all that a page needs to run its whole chapter again."""
    return {
        "page": page,
        "left_out": left_out,
        "where": asdict(where),
        "takes": notebooks.parameters_used(executed),
        "own_parameters": notebooks.other_lines(executed, PARAMETERS),
        "start": _start(parameters),
        "figures": {each["name"]: figures[each["name"]] for each in notebooks.figures_in(executed)},
        "cells": [
            {"number": number, "source": cell["source"], "figures": notebooks.figures_of(cell)}
            | {"checks": bool(re.search(r"\bbook\.(verdict|check)\b", cell["source"]))}
            for number, cell in enumerate(executed["cells"])
            if cell["cell_type"] == "code"
            and {"parameters", notebooks.INJECTED}.isdisjoint(notebooks.tags(cell))
        ],
    }


def _key(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()[:12]


def write_figures(
    downloads: Path, parameters: Parameters, folder: Path, left_out: Sequence[str]
) -> None:
    """Add this build's part to the runtime that is laid out in `folder`, and name them both."""
    shared, own = folder / f"runtime-{_key([Path(runtime.__file__)])}", folder / "book"
    laid_out = list(folder.iterdir())
    for part in (shared, own / "figures", own / "chapters", own / "streams"):
        part.mkdir(parents=True)
    for path in laid_out:
        shutil.move(path, own if path.name == "driftbook.zip" else shared)
    for script in (sources.ROOT / "book/_static").glob("live-*.js"):
        shutil.copy(script, own)
    (own / "runtime.js").write_text(f'export default "../{shared.name}/";\n', encoding="utf-8")

    figures, where = {}, citation.publication()
    for about in json.loads((downloads / INDEX).read_bytes())["figures"]:
        file = f"figures/{about['name']}.json"
        record = json.loads((downloads / file).read_bytes())
        figure = describe(about, record, parameters, where, left_out)
        (own / file).write_text(json.dumps(figure), encoding="utf-8")
        figures[about["name"]] = figure
    for path in (downloads / "executed").iterdir():
        executed, page = notebooks.read(path), notebooks.page_of(path.stem)
        chapter = describe_chapter(executed, page, figures, parameters, where, left_out)
        (own / "chapters" / f"{path.stem}.json").write_text(json.dumps(chapter), encoding="utf-8")
    (own / "contests.bin").write_bytes(contests.packed(list(downloads.glob("contests/*"))))
    for name in SHIPPED:
        (own / "streams" / f"{name}.bin").write_bytes(packed(name))
    own.rename(folder / f"book-{_key(path for path in own.rglob('*') if path.is_file())}")
