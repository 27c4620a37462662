"""Run a figure at some parameters: for a command, a browser, a test, or to see whose it is."""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from driftbook.model.validation import ParameterError
from driftbook_tools import notebooks
from driftbook_tools.messages import BuildError
from driftbook_tools.parameters.definition import FILE_STAND_INS
from driftbook_tools.parameters.resolve import Parameters, resolve
from driftbook_tools.publish.figures import citation, files, records
from driftbook_tools.publish.figures.cells import Session, Variables
from driftbook_tools.publish.figures.comparison import are_same
from driftbook_tools.publish.figures.figure import Figure, read_figure
from driftbook_tools.publish.plots import Plot

PREVIEW, QUIET = "__preview__", "__quiet__"  # the variables that tell a `Chapter` how it is run


@dataclass(frozen=True)
class ShownFigure:
    """A plot, and all that its chapter says about it."""

    plot: Plot
    about: dict[str, Any]  # if the book's code drew it, at the chapter's parameters
    told: dict[str, Any] = field(repr=False)  # its footnote and its fixed values, if other code did
    parameters: Parameters = field(repr=False)
    said: list[str] = field(repr=False)  # by its cells, in Markdown
    parts: tuple["ShownFigure", ...] = field(default=(), repr=False)  # if it sets them side by side

    def record(self, where: citation.Publication, *, own_code: bool | None) -> records.Record:
        """Return its record. `own_code` says if a reader's code drew it; None leaves that open."""
        about = self.about | self.told if own_code else self.about
        parameters = [each.parameters for each in self.parts or (self,)]
        return records.make(about, self.plot.numbers(), parameters, where, own_code=own_code)

    def _title_in_the_book(self) -> str | None:
        """Return the book's title for this figure, if the book's code gives these numbers."""
        name, parts = self.about["name"], self.parts or (self,)
        if name not in notebooks.figure_chapters():
            return None
        # In a process of its own, since a reader may have changed the library in this one.
        asked = json.dumps([name, [part.parameters.as_json() for part in parts]])
        command = [sys.executable, "-P", "-c", f"import {__name__} as m; m.print_runs()"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        done = subprocess.run(command, input=asked.encode(), capture_output=True, env=environment)
        if done.returncode:
            cause = done.stderr.decode(errors="replace")[-500:]
            raise BuildError(f"the book's own {name} could not be run for comparison: {cause}")
        runs = json.loads(done.stdout)
        pairs = zip(parts, runs, strict=False)
        if runs and all(are_same(part.plot.numbers(), run["numbers"]) for part, run in pairs):
            return self.about["title"] if self.parts else runs[0]["title"]
        return None

    def save(self, folder: str | Path, *, overwrite: bool = False) -> list[Path]:
        """Write the SVG, PDF, PNG, CSV, record, BibTeX and LaTeX into `folder`; return their paths.

        If the figure's name is taken, it becomes NAME-2, and so on. With `overwrite`, files that
        this figure wrote earlier are replaced instead, and no others.

        If it has the name of one of the book's figures, the book's own code is run at the same
        parameters. It is cited as the book's figure exactly if that gives the same numbers.
        """
        where, title = citation.publication(), self._title_in_the_book()
        record = self.record(where, own_code=title is None)
        if title is None:
            entry = citation.tool_bibtex(record, where)
        else:
            page = read_figure(self.about["name"]).page
            entry = citation.bibtex(record | {"title": title}, page, where)
        stem = re.sub(r"[^\w -]+", "-", records.stem(record)).strip("- ") or "figure"
        images = self.plot.images()
        return files.save(record, images, entry, Path(folder).expanduser(), stem, overwrite)


def run_figure(
    figure: Figure,
    parameters: Parameters,
    *,
    preview: bool = False,
    session: Callable[[Variables], Session] = Session,
) -> ShownFigure:
    """Run a figure's cells, up to drawing. A `preview` lets slow code do less."""
    given = {name: value for name, value in parameters.as_json().items() if name in figure.takes}
    book = session(given | {PREVIEW: preview, QUIET: True}).run(figure.cells).get("book")
    if drawn := getattr(book, "figures", None):
        shown = drawn.get(figure.name) or list(drawn.values())[-1]  # edited code may rename it
        # A record has the parameters that the chapter does not take, too; unless the code set any.
        is_as_given = given.items() <= shown.parameters.as_json().items()
        return replace(shown, parameters=parameters) if is_as_given else shown
    if missing := [name for name in FILE_STAND_INS if name in figure.uses and not given[name]]:
        raise ParameterError(f"nothing was drawn: it needs -p {missing[0]} FILE")
    raise ParameterError("nothing was drawn: the code must call book.show(plot, …)")


def print_runs() -> None:
    """Read a figure's name and some sets of parameters as JSON, and print what the book draws."""
    name, sets = json.load(sys.stdin)
    shown = []  # which it stays, if the book draws nothing at these parameters
    with contextlib.suppress(ParameterError), contextlib.redirect_stdout(io.StringIO()):
        figure = read_figure(name)
        shown = [run_figure(figure, resolve(values)) for values in sets]
    print(json.dumps([{"title": s.about["title"], "numbers": s.plot.numbers()} for s in shown]))
