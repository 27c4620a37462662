"""Run a figure's cells at a reader's parameters, and say what the page should show."""

import contextlib
import json
import re
import traceback
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from driftbook.model.validation import ParameterError
from driftbook_tools.citing import citation, figure_files, scripts
from driftbook_tools.live import cells
from driftbook_tools.parameters.definition import (
    DATA_OPTIONS,
    FIGURE_RUNS,
    PARAMETERS,
    Parameters,
    canonical,
    resolve,
)
from driftbook_tools.parameters.limits import require_within_limits
from driftbook_tools.publish import Chapter, footnotes, prose
from driftbook_tools.publish.output import ShownFigure

OF_FILES = ("optima", *DATA_OPTIONS)  # a browser takes none, and as `data` only a shipped stream
_LONGEST_MESSAGE = 2000
_OTHER_DOTS = (
    "Σx is not diagonal, so the runs are drawn along its eigenvectors, whose signs may differ "
    "outside a browser. There `driftbook reproduce` may find other dots, as valid as these, and "
    "report a difference. To cite this figure, make it with the command below."
)

Figure = dict[str, Any]  # as `site.live` describes it
Reply = dict[str, Any]


@lru_cache(maxsize=2)  # a preview's, and the full run's
def _session(parameters: str) -> cells.Session:
    return cells.Session(json.loads(parameters))


def _execute(
    figure: Figure, sources: list[str], parameters: Parameters
) -> tuple[ShownFigure, list[str]]:
    """Return what the cells drew, and what they said."""
    shared = [cell["source"] for cell in figure["cells"] if cell["role"] == "shared"]
    session = _session(json.dumps(parameters.injected(figure["names"])))
    book = session.run(sources, muted=shared).get("book")
    if not isinstance(book, Chapter) or not book.figures:
        raise ParameterError("nothing was drawn: the code must call book.show(plot, …)")
    return book.figures.get(figure["name"]) or [*book.figures.values()][-1], book.said


def _explained(error: BaseException, edited: bool) -> Reply:
    """Return an error's message, with the line of edited code or else the parameters it names."""
    message = str(error.msg if isinstance(error, SyntaxError) else error)[:_LONGEST_MESSAGE]
    if not isinstance(error, ParameterError):
        message = f"{type(error).__name__}: {message}".removesuffix(": ")
    places = [(each.filename, each.lineno) for each in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    for file, line in reversed(places):
        if edited and file.startswith(cells.FILE):
            return {"message": message, "cell": int(file.removeprefix(cells.FILE)), "line": line}
    names = [word for word in re.findall(r"\w+", message) if word in PARAMETERS]
    return {"message": message, "names": [] if message.startswith("unknown") else names}


def _ignored(figure: Figure, sources: list[str], given: dict[str, Any], shown: ShownFigure) -> str:
    """Say which `given` values made no difference. A run without them has to confirm it."""
    unused = given.keys() - figure["names"]
    if idle := given.keys() - {*unused, *figure["used"]}:
        without = {name: text for name, text in given.items() if name not in idle}
        with contextlib.suppress(ParameterError):  # the rest do not go with the book's values
            other, _ = _execute(figure, sources, resolve(figure["start"] | without))
            unused |= idle if other.plot.rows == shown.plot.rows else set()
    stated = resolve(figure["start"] | given).stated()
    return footnotes.on_given(shown.about, {n: stated[n] for n in given if n in stated}, unused)


def _reply(
    figure: Figure, typed: list[list[str]], sources: list[str], edited: bool, preview: bool
) -> Reply:
    given = canonical((name, text) for name, text in typed)
    if files := [name for name in given if name in OF_FILES]:
        raise ParameterError(f"{files[0]} concerns a file, which only `driftbook figure` can read")
    if edited:
        figure = figure | {"used": figure["names"]}
    parameters = resolve(figure["start"] | given)
    require_within_limits(parameters, figure["used"])
    # A single run is too few for `book.sample`, so the exact curves come at once.
    shown, said = _execute(figure, sources, replace(parameters, runs=1) if preview else parameters)
    reply: Reply = {
        "plot": shown.plot.description(),
        **{key: prose.plain(shown.about[key]) for key in ("title", "caption", "footnote", "alt")},
        "notes": [prose.plain(note) for note in said],
        "dim": parameters.setting.dim,
    }
    if preview:
        # Whatever was measured on that one run must not be read.
        measured = {"caption": "", "alt": reply["title"]} if shown.plot.has_simulation else {}
        return reply | measured | {"footnote": "", "notes": []}

    if ignored := _ignored(figure, sources, given, shown):
        reply["notes"].insert(0, prose.plain(ignored))
    if shown.plot.has_simulation and np.triu(parameters.setting.matrix("input_cov"), 1).any():
        reply["notes"].append(prose.plain(_OTHER_DOTS))
    where = citation.Publication(**figure["where"])
    record = shown.record(where, own_code=edited)
    files_made = figure_files.contents(record, {"svg": b"<svg>"}, figure["page"], where)
    texts = {suffix: data.decode() for suffix, data in files_made.items()}
    return reply | {
        "svg_metadata": texts.pop("svg").removeprefix("<svg>"),
        "files": texts | {"py": scripts.script(record, figure["names"], sources)},
        "command": f"python {figure['name']}.py" if edited else scripts.command(record),
        "more_runs": min(4 * parameters.runs, FIGURE_RUNS) * (parameters.runs < FIGURE_RUNS),
    }


def rerun(figure: Figure, typed: list[list[str]], sources: list[str], preview: bool) -> Reply:
    """Return a figure's plot, words and files; or else an "error".

    `typed` holds pairs of a parameter and its text, which is read as `-p` reads it. A `preview`
    has no dots, and no files.
    """
    edited = sources != [cell["source"] for cell in figure["cells"]]
    try:
        return _reply(figure, typed, sources, edited, preview)
    except BaseException as error:  # edited code may raise anything, SystemExit too
        return {"error": _explained(error, edited)}
