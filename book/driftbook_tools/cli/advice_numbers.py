"""Advice as JSON and as CSV. Neither quotes a cell of the reader's table."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from driftbook.model.agents import Agent
from driftbook_tools.advice import columns, report
from driftbook_tools.advice.advise import Advice
from driftbook_tools.advice.findings import Ranges


def _key(agent: Agent) -> str:
    """Return an agent's name as `-p agent` takes it, or else its own."""
    return agent.spelling or agent.name


def _score(advice: Advice, score: str) -> dict[str, Any]:
    standings, doubt = advice.ranking(score), advice.doubt(score)
    found = {"best": _key(advice.best(score)), "decided": not doubt, "doubt": doubt and doubt.value}
    for name in ["loss", "rmse", "gap", "stderr"] + ["step_size"] * (score != "refit"):
        values = {_key(each.agent): getattr(each, name) for each in standings}
        found[name] = {key: None if math.isnan(value) else value for key, value in values.items()}
    return found


def _durations(ranges: Ranges) -> dict[str, Any]:
    wins = [[first, last if math.isfinite(last) else "inf"] for first, last in ranges]  # not JSON's
    return {"critical_duration": wins[-1][1] if wins else 0, "winning_durations": wins}


def as_data(advice: Advice) -> dict[str, Any]:
    """Return what `--json` prints: the current-task score at the top level, and the rest beside."""
    stream, sizes = advice.stream, dict(zip(("itl", "jtl"), advice.own_step_sizes, strict=True))
    return _score(advice, "current") | {
        "refit": _score(advice, "refit") | {"baseline_rmse": advice.guessing_rmse},
        "next": _score(advice, "next"),
        "past": _score(advice, "past"),
        **_durations(advice.durations),
        "duration_step_size": advice.duration_step_size,
        "own_steps": _durations(advice.own_step_durations) | {"step_size": sizes},
        "explained": {"pooled": advice.fit.pooled, "by_task": advice.fit.by_task},
        "giveaways": columns.names(stream, advice.fit.giveaways),
        "warnings": report.warnings(advice),
        "rows": len(stream.y),
        "tasks": stream.tasks,
        **{name: getattr(advice, name) for name in ("blocks", "steps", "batch_size", "runs")},
        **{name: getattr(stream, name, None) for name in ("mean", "scale", "notes", "sha256")},
    }


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return text.getvalue().encode()


def as_csv(advice: Advice) -> dict[str, bytes]:
    """Return SGD's standings, and each refit's loss on each task, by the ending of their file."""
    fields = ["step_size", "loss", "gap", "stderr", "rmse"]
    by_sgd = (
        [score, _key(each.agent), *(getattr(each, f) for f in fields), *each.rmse_gap(standings[0])]
        for score, standings in advice.standings.items()
        for each in standings
    )
    by_task = (
        [_key(agent), task, penalty, loss, np.sqrt(2 * loss), np.sqrt(2 * guess)]
        for agent, found in advice.refits
        for task, (penalty, loss, guess) in enumerate(
            np.c_[found.penalty, found.loss, found.baseline], 2
        )
    )
    return {
        "csv": _csv(["score", "agent", *fields, "rmse_gap", "rmse_stderr"], by_sgd),
        "refit.csv": _csv(["agent", "task", "penalty", "loss", "rmse", "baseline_rmse"], by_task),
    }
