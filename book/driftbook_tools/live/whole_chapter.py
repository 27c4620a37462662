"""Run a whole chapter at a reader's parameters, and hand over each cell's results as they come."""

import io
import symtable
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from typing import Any

from driftbook_tools.live.rerun import Reply, explained, finished, read
from driftbook_tools.parameters.definition import resolve
from driftbook_tools.parameters.limits import require_within_limits
from driftbook_tools.publish import footnotes, prose

_CHECKS = "claims are not checked in a browser"


def _run(cell: dict[str, Any], variables: dict[str, Any], lost: dict[str, str]) -> Reply:
    """Return what a cell printed, or why it `failed`. Then the names that it sets are `lost`."""
    cause = _CHECKS
    if not cell["checks"]:
        try:
            with redirect_stdout(io.StringIO()) as printed:
                exec(cell["source"], variables)
            return {"printed": printed.getvalue()}
        except Exception as error:
            cause = lost.get(getattr(error, "name", "")) or explained(error)["message"]
    # Or a later sentence might quote what an earlier cell left under the same name.
    for symbol in symtable.symtable(cell["source"], "cell", "exec").get_symbols():
        if symbol.is_assigned():
            variables.pop(symbol.get_name(), None)
            lost[symbol.get_name()] = cause
    return {"failed": cause}


def _parts(chapter: dict[str, Any], typed: list[list[str]]) -> Iterator[Reply]:
    given, names = read(typed), chapter["names"]
    parameters = resolve(chapter["start"] | given)
    require_within_limits(parameters, names)
    stated = {name: value for name, value in parameters.stated().items() if name in given}
    taken = {name: value for name, value in stated.items() if name in names}
    others = {name: value for name, value in stated.items() if name not in names}
    yield {"taken": prose.plain(prose.assignments(taken)), "others": list(others)}

    variables: dict[str, Any] = parameters.injected(names) | {"__name__": "__main__"}
    lost, told = dict[str, str](), 0
    for cell in chapter["cells"]:
        part: Reply = _run(cell, variables, lost) | {"cell": cell["number"], "figures": {}}
        book = variables.get("book")
        said, drawn = ([book.ran_with, *book.said], book.figures) if book else ([], {})
        part["said"], told = said[told:], len(said)
        for name in drawn.keys() & cell["figures"] & chapter["figures"].keys():
            figure, shown = chapter["figures"][name], drawn[name]
            sources = [each["source"] for each in figure["cells"]]
            note = prose.plain(footnotes.on_given(shown.about, taken, ()))
            part["figures"][name] = finished(figure, shown, sources, False) | {"notes": [note]}
        yield part


def rerun(
    chapter: dict[str, Any], typed: list[list[str]], deliver: Callable[[Reply], Any]
) -> Reply:
    """Deliver the parameters in words, and then each cell's part. Return any "error"."""
    try:
        for part in _parts(chapter, typed):
            deliver(part)
    except Exception as error:
        return {"error": explained(error)}
    return {}
