"""The one definition of the book's parameters. Validation, the help and the manual all read it."""

import re
import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from driftbook.model.agents import FORMS as AGENT_FORMS
from driftbook.model.drift import FORMS as DRIFT_FORMS
from driftbook.model.setting import COVARIANCES, DEFAULT_DIM, FIELDS
from driftbook.model.validation import COUNT_LIMITS, ParameterError
from driftbook_tools import values
from driftbook_tools.messages import suggestion

# The names under which a notebook sees the reader's files, whose own names are never written.
FILE_STAND_INS = {"optima": "optima.npy", "data": "your-data.csv"}
DATA_PATH = "DRIFTBOOK_DATA"  # tells a running chapter which file the stand-in for `data` is
FIGURE_RUNS = 2000  # figures use at most this many, so that their error bands can be seen
ROWS = (2, 10**6)  # a sampled stream holds half of them out
DATA_OPTIONS = ("target", "by", "every", "dates", "categorical", "missing", "sheet")
_DATES = "day-first, month-first, year-first, unix, serial, numbers, labels, or like %d.%m.%Y"


@dataclass(frozen=True)
class Parameter:
    """One thing that a reader can set."""

    name: str
    symbol: str
    default: Any
    meaning: str
    allowed: str
    read: Callable[[str, Any], Any]


def _count(name: str, symbol: str, default: int | None, meaning: str) -> Parameter:
    allowed = "a whole number from {:,} to {:,}".format(*COUNT_LIMITS[name])
    return Parameter(name, symbol, default, meaning, allowed, values.whole_number)


def _covariance(name: str, symbol: str, default: float, of: str, kind: str) -> Parameter:
    allowed = f"a number, a diagonal, a symmetric matrix or a named spectrum; positive {kind}"
    return Parameter(name, symbol, default, f"covariance of {of}", allowed, values.covariance)


def _optional(name: str, meaning: str, allowed: str, read: Callable[[str, Any], Any]) -> Parameter:
    return Parameter(name, "", None, meaning, allowed, read)


def _dates(name: str, value: Any) -> str:
    text = values.label(name, value)
    # A format's case matters: %m is the month, and %M the minute.
    return text if "%" in text else values.word(name, text)


def _columns(name: str, value: Any) -> str:
    each = value if isinstance(value, list | tuple) else [value]
    return ",".join(values.label(name, column) for column in each)


PARAMETERS = {
    each.name: each
    for each in (
        _count(
            "dim",
            "d",
            None,
            f"dimension; if unset, a covariance's or the optima's, or {DEFAULT_DIM}",
        ),
        _covariance("input_cov", "Σx", 1.0, "the inputs", "definite"),
        _covariance("drift_cov", "ΣΔ", 1.0, "one step of the optimum", "semidefinite"),
        _covariance("prior_cov", "Σ₀", 0.25, "the starting point", "semidefinite"),
        Parameter(
            "noise_std",
            "σ",
            1.0,
            "standard deviation of the label noise",
            "0 or more",
            values.number,
        ),
        Parameter(
            "step_size",
            "η",
            0.05,
            "step size of SGD",
            "above 0 and below the stability edge",
            values.number,
        ),
        _count("batch_size", "B", 4, "samples in one step"),
        _count("steps", "N", 20, "steps in one task"),
        _count("tasks", "K", 10, "number of tasks"),
        Parameter(
            "gradient", "", "sampled", "gradient model", "sampled or population", values.word
        ),
        Parameter("drift", "", "walk", "how the optimum moves", DRIFT_FORMS, values.drift),
        Parameter("agent", "", "jtl", "who competes on the front page", AGENT_FORMS, values.agent),
        Parameter("baseline", "", "itl", "whom that agent must beat", AGENT_FORMS, values.agent),
        _count("runs", "", 40_000, "simulated runs behind each check"),
        _count("seed", "", 0, "seed of every simulation"),
        _optional(
            "optima", "your own task optima, one row a task", "a CSV or .npy file", values.path
        ),
        Parameter(
            "agents",
            "",
            ["itl", "jtl", "finetune"],
            "who is compared in one figure",
            f"a list of 1 to {values.MAX_AGENTS} agents, such as itl,jtl,window:3",
            values.agents,
        ),
        Parameter(
            "rows",
            "n",
            20,
            "rows in one task, where data is finite",
            "a whole number from {:,} to {:,}".format(*ROWS),
            values.whole_number,
        ),
        _optional(
            "data", "your own table, one row a sample", "a CSV, .xlsx or Parquet file", values.path
        ),
        _optional("target", "the column of data to predict", "a column's name", values.label),
        _optional("by", "the column of data that says the task", "a column's name", values.label),
        _optional("every", "the period of one task, for dates", "month, 2 weeks, …", values.word),
        _optional("dates", "how to read 03/04/2020", _DATES, _dates),
        _optional("categorical", "columns of data whose numbers are codes", "A,B,…", _columns),
        _optional("missing", "what data writes for no value", "such as -999", _columns),
        _optional("sheet", "the sheet of data, in a workbook", "a sheet's name", values.label),
    )
}
# What every chapter's `parameters` cell holds; each adds the others that it uses.
COMMON = (*FIELDS, "runs", "seed")


def unpinned(found: Mapping[str, Any]) -> dict[str, Any]:
    """Unset `dim` where the rest implies it, so that a covariance of another size may be typed."""
    is_sized = any(isinstance(found.get(name), list) for name in COVARIANCES)
    return {**found, "dim": None} if is_sized or found.get("dim") == DEFAULT_DIM else dict(found)


def canonical(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    """Return the pairs under their proper names; refuse an unknown name, or one given twice."""
    proper = {name.replace("_", ""): name for name in PARAMETERS}
    symbols = {each.symbol: each.name for each in PARAMETERS.values() if each.symbol}
    found: dict[str, Any] = {}
    for given, value in pairs:
        text = values.tidy(str(given))[:100]
        squeezed = re.sub(r"[-_\s]", "", text.lower())
        if squeezed not in proper:
            hint = suggestion(symbols.get(text, squeezed), PARAMETERS)
            raise ParameterError(
                f"unknown parameter {text!r}.{hint} The parameters are {', '.join(PARAMETERS)}"
            )
        name = proper[squeezed]
        if name in found:
            both = f"{reprlib.repr(found[name])} and {reprlib.repr(value)}"
            raise ParameterError(f"{name} is given twice, as {both}; keep one")
        found[name] = value
    return found


def is_unset(value: Any) -> bool:
    """Whether a value says, in any of the usual ways, that there is none."""
    return value is None or (isinstance(value, str) and value.lower() in ("", "none", "null", "~"))
