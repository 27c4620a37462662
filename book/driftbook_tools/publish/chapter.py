"""What a chapter's notebook calls: to read its parameters, say things and show figures."""

import json
import re
import textwrap
import uuid
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

from driftbook.model.drift import RandomWalk
from driftbook.model.setting import Setting, as_dict
from driftbook.model.validation import Array
from driftbook_tools.parameters.definition import FIGURE_RUNS, PARAMETERS, canonical, resolve
from driftbook_tools.publish import footnotes, output, prose
from driftbook_tools.publish.plots import Plot
from driftbook_tools.publish.sampling import Sampler

if TYPE_CHECKING:  # no figure needs the claims, and a browser has none
    from driftbook_tools.claims import Checker, Outcome


class CheckFailed(AssertionError):
    """Our exact value disagrees with our simulation, or with a direct computation."""


def _given(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters among a notebook's variables."""
    # Papermill only warns of a misspelt name, and injects it: look at what it injected.
    injected = [cell for cell in namespace.get("In", ()) if cell.startswith("# Parameters\n")]
    names = re.findall(r"^(\w+) = ", "".join(injected[-1:]), re.MULTILINE)
    found = {name: namespace[name] for name in PARAMETERS if name in namespace}
    if not isinstance(found.get("rows"), Real | str):  # a notebook's own table often has this name
        found.pop("rows", None)
    return found | canonical((name, namespace[name]) for name in names)


def _plain(value: Any) -> Any:
    """Return an array, an agent or a drift as JSON can hold it."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return getattr(value, "spelling", None) or prose.agent_name(value)


def _one_line(text: str) -> str:
    return " ".join(text.split())


class Chapter:
    """A running chapter, which the notebooks call ``book``.

    Parameters
    ----------
    namespace
        The notebook's ``globals()``, or any mapping. Absent parameters take their defaults.
    assumes_walk
        Whether to warn a reader who chose another drift that the derivations assume the walk.

    Attributes
    ----------
    setting
        The setting that the reader chose.
    seed
        Their seed.
    parameters
        All that they chose, such as ``parameters.agent``.
    figure_runs
        The runs behind a simulated dot: few enough for its band to be seen.
    is_preview
        Whether a live figure is drawing its first look, for which slow code should do less.
    figures
        The figures shown so far, by name. ``book.figures[name].plot`` is the `Plot`, and
        ``book.figures[name].save(folder)`` writes its images, CSV, record and BibTeX.
    said
        The Markdown that `say` has added so far.
    """

    def __init__(self, namespace: Mapping[str, Any], *, assumes_walk: bool = False) -> None:
        given = _given(namespace)
        self.parameters = resolve(given)
        self.setting, self.seed = self.parameters.setting, self.parameters.seed
        self.figure_runs = min(self.parameters.runs, FIGURE_RUNS)
        self.is_preview: bool = namespace.get("__preview__", False)
        self.figures: dict[str, output.ShownFigure] = {}
        self.said: list[str] = []
        self._namespace = namespace
        self._sampler = Sampler(self.setting, self.figure_runs, self.seed)

        self._stated = {n: value for n, value in self.parameters.stated().items() if n in given}
        self._held: dict[str, dict[str, Any]] = {}
        self._place = uuid.uuid4().hex  # of the line that says so, which later figures add to
        self._say_what_ran()
        if assumes_walk and self.setting.drift != RandomWalk():
            self.say(
                "> **You chose another drift.** The paper's equations, and the derivations here, "
                "assume the random walk (78). Exact and simulated curves follow your drift, so a "
                "gap to a printed curve is no fault of the paper's. Verdicts are still evaluated "
                "on the walk."
            )

    @property
    def stream_name(self) -> str | None:
        """What to call the stream given as ``data``: a shipped one's name, or "your stream"."""
        if shipped := self.parameters.shipped:
            return shipped.title()
        return "your stream" if self.parameters.data_file else None

    @property
    def ran_with(self) -> str:
        """The line that says at which parameters the page ran."""
        return footnotes.on_page(self._stated, self._held)

    def _say_what_ran(self, *, again: bool = False) -> None:
        if self._stated:
            output.rewritable(self.ran_with, self._place, again=again)

    def say(self, text: str) -> None:
        """Add generated Markdown to the page."""
        self.said.append(textwrap.dedent(text).strip())
        output.markdown(self.said[-1])

    def with_drift(self) -> Setting:
        """Return the setting with a second task and some drift, and say so if that changes it."""
        changes: dict[str, Any] = {}
        if self.setting.tasks == 1:
            changes["tasks"] = 2
        if not self.setting.spectrum.drift.any():
            changes["drift_cov"] = 1.0
        if changes:
            chosen = {name: getattr(self.setting, name) for name in changes}
            self.say(
                "> **This needs tasks that differ.** It uses "
                f"{prose.assignments(changes)} in place of your {prose.assignments(chosen)}."
            )
        return self.setting.replace(**changes)

    @cached_property
    def _checker(self) -> "Checker":
        from driftbook_tools.claims import Checker

        return Checker(self.setting, self.parameters.runs, self.seed)

    def check(self, name: str) -> "Outcome":
        """Check a claim of the registry; a failed check stops the chapter."""
        from driftbook_tools.claims import CLAIMS

        outcome = self._checker.check(CLAIMS[name])
        if outcome.failures:
            raise CheckFailed(f"claim '{name}' failed its check: {'; '.join(outcome.failures)}")
        return outcome

    def verdict(self, *names: str) -> None:
        """Check claims, and mark them on the page."""
        from driftbook_tools.publish.verdicts import marks

        self.say(marks([self.check(name) for name in names]))

    def sample(
        self,
        name: str,
        values: Iterable[Any],
        measure: Callable[..., Array],
        base: Setting | None = None,
        *,
        unit: float = 1.0,
        **options: Any,
    ) -> tuple[list[Any], list[Array]]:
        """Simulate along one parameter, and return its values with the samples at each.

        `measure` is a function of `db.measure`, and gets the `options`, such as ``agent``.
        Its samples are divided by `unit`. The other parameters are those of `base`, or the
        reader's. Points are left out where SGD is unstable, where Monte Carlo would be
        inconclusive, and where it would cost far more than the reader's own setting.
        """
        return self._sampler.along(
            name, values, lambda runs: measure(runs, **options) / unit, base or self.setting
        )

    def show(
        self,
        plot: Plot,
        name: str,
        *,
        title: str,
        caption: str,
        alt: str,
        sweeps: Iterable[str] = (),
        setting: Setting | None = None,
        fixed: Mapping[str, Any] | None = None,
        runs: int | None = None,
        reads: str | None = None,
        uses: str | None = None,
    ) -> None:
        """Show a figure under a stable `name`, with a footnote that says how it was made.

        Parameters
        ----------
        title, caption, alt
            Markdown for the first two, and a plain description for those who cannot see it.
        sweeps
            The parameters that the figure varies.
        setting
            What it holds the others at, if not at the reader's.
        fixed
            In place of `setting`, for a figure that has none: what it holds fixed, by name.
        runs
            The runs behind its dots, if not ``figure_runs``. A live figure offers no more.
        reads
            "optima" or "data", if it depends on that file of the reader's when one is given.
        uses
            The parameters that change its numbers, as one literal such as ``"dim tasks seed"``.
            Only those get a control in the page. By default they are all of the chapter's.
        """
        plot.finish()
        swept, departures = list(sweeps), {}
        if fixed is None:
            setting = setting or self.setting
            fixed, departures = as_dict(setting), as_dict(setting, unlike=self.setting)
        fixed = {key: value for key, value in fixed.items() if key not in swept}
        runs = runs or self.figure_runs
        file = self.parameters.public().get(reads) if reads else None
        shipped = self.parameters.shipped if reads == "data" else None
        notes = [
            *footnotes.on_parameters(swept, fixed, departures),
            *footnotes.on_values(plot, setting, runs, self.seed),
        ]
        if reads and file and not shipped:
            notes.append(f"Drawn from {prose.value(reads, file)}.")
        about = {
            "name": name,
            "title": _one_line(title),
            "caption": _one_line(caption),
            "footnote": " ".join(notes),
            "alt": _one_line(alt),
            "swept": swept,
            "runs": runs,
            "fixed": json.loads(json.dumps(fixed, default=_plain)),
            "reads": reads if file else None,
        }
        self.figures[name] = output.ShownFigure(plot, about, self.parameters, self._namespace)
        self.figures[name].display()
        # What the page does not take, such as the step size on real data, is the figure's own too.
        chosen = self.parameters.plain() if setting else dict.fromkeys(PARAMETERS) | self._stated
        self._held[about["title"]] = footnotes.held(about["fixed"], chosen)
        if self._held[about["title"]]:
            self._say_what_ran(again=True)
