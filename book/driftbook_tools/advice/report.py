"""Put advice into plain words."""

import math
import re
import textwrap

from driftbook.model.agents import Agent, Fading
from driftbook.questions.scores import CLEAR, LEAST_LEAD
from driftbook.questions.standings import Doubt, Standing
from driftbook_tools.advice import columns
from driftbook_tools.advice.findings import Findings
from driftbook_tools.words import durations, listed, num

MOST_LINES = 25  # in the short answer
# The reader's notes that mean lost rows, or numbers that may be wrong.
_GRAVE = re.compile(
    r"Left out \S+ (of \S+ rows|lines? for)|Took the '[.,]' in|Passed over|Kept the"
)
_TITLES = {
    "current": "the current task, while learning it",
    "next": "the next task, before learning it",
    "past": "all tasks so far, after each one",
}


def _short(name: str) -> str:
    return name if len(name) <= 32 else f"{name[:20]}…{name[-11:]}"


def target_name(advice: Findings) -> str:
    """Return the target's name, short, and with nothing in it that a terminal would obey."""
    name = _short(getattr(advice.stream, "target", "y"))
    return "".join(letter if letter.isprintable() else " " for letter in name)


def _cost(standing: Standing, best: Standing) -> str:
    """Return how much more error it has than the best, with a standard error if there is one."""
    gap, stderr = (each / (best.rmse or 1.0) for each in standing.rmse_gap(best))
    return f"{gap:z,.1%}" + f" ± {stderr:,.1%}" * (standing.doubt is not Doubt.FEW)


def _fitted_on(agent: Agent, period: str) -> str:
    if not isinstance(fading := agent.weights, Fading):
        return f"what {agent} replays"
    if fading.length == 1 or fading.rate == 0:
        return f"the last {period} alone"
    span = f"the last {fading.length:,} {period}s" if fading.length else f"all {period}s so far"
    return span + (fading.rate < 1) * f", weighted by {num(fading.rate)}^age"


def _gain(advice: Findings) -> float:
    """Return the share of the loss of guessing the mean so far which the best refit removes."""
    guessing = advice.guessing_rmse
    return guessing and 1 - (advice.ranking("refit")[0].rmse / guessing) ** 2


def _how_sure(advice: Findings, score: str) -> str:
    """Say whether the best is clearly so; and if not, why, and how large the gap could be."""
    best, *rivals = advice.ranking(score)
    if not rivals:
        return "There is no verdict: on these tasks, the agents all refit on the same rows."
    if (doubt := advice.doubt(score)) is None:
        return f"Its lead is clear: the next best has {_cost(rivals[0], best)} more error."
    obstacle = f"The lead is not clear: {doubt.value}. " * (doubt is not Doubt.CHANCE)
    close = [each for each in rivals if each.gap <= CLEAR * each.stderr]
    if doubt is Doubt.FEW or not close or not best.rmse:
        return obstacle.strip()
    # In ratios of errors, since none can be more than 100% lower.
    ends = [
        each.rmse / best.rmse * math.exp(sign * each.rmse_gap(best)[1] / (each.rmse + best.rmse))
        for each in close
        for sign in (-2 * CLEAR, 2 * CLEAR)
    ]
    others = f"{len(close)} others" if close[1:] else close[0].agent
    return (
        f"{obstacle}Too close to call: the data cannot separate {best.agent} from {others}, whose "
        f"error could be from {1 - min(ends):z.1%} lower to {max(ends) - 1:z,.1%} higher."
    )


def headline(advice: Findings) -> list[str]:
    """Return what to do, the error to expect, and how sure that is."""
    best, period = advice.ranking("refit")[0], getattr(advice.stream, "period", "task")
    rows = f" on {_fitted_on(best.agent, period)}" * (len(advice.refits) > 1)
    action = f"Refit each {period}{rows}."
    expect = "Expect an error of"
    if _gain(advice) < LEAST_LEAD:
        first = "Check the far-out values" if columns.outliers(advice.stream) else "Do not refit"
        action = f"{first}: no refit is {LEAST_LEAD:.0%} better than guessing the mean so far."
        expect = "The best refit has an error of"
    error = f"{num(best.rmse)} in {target_name(advice)}"
    beside = f"guessing the mean so far gives {num(advice.guessing_rmse)}"
    return [action, f"{expect} {error}; {beside}.", _how_sure(advice, "refit")]


def _table(advice: Findings, score: str) -> list[str]:
    standings, period = advice.ranking(score), getattr(advice.stream, "period", "task")
    is_refit, is_open = score == "refit", not advice.decided(score)
    first, last = ("refit on", "agent") if is_refit else ("agent", "step size")
    rows = [(first, "error", "above the best", last)]
    for each in standings:
        first = _fitted_on(each.agent, period) if is_refit else each.agent.name
        last = each.agent.name if is_refit else num(each.step_size)
        above = _cost(each, standings[0]) * (each is not standings[0])
        rows.append((first + " *" * (is_open and not each.behind), num(each.rmse), above, last))
    left, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ("  ".join([name.ljust(left), *map(str.rjust, rest, widths)]) for name, *rest in rows)
    return [f"  {line}" for line in lines]


def _some(names: list[str], most: int) -> str:
    quoted = [repr(_short(name)) for name in names]
    return listed([*quoted[:most], f"{len(names) - most} more"] if names[most + 1 :] else quoted)


def warnings(advice: Findings) -> list[str]:
    """Return what in the data may make the advice mislead."""
    stream, fit, found = advice.stream, advice.fit, []
    if suspects := columns.names(stream, fit.giveaways):
        found.append(
            f"the target is nearly given away by {_some(suspects, 3)}. Leave out what would not be "
            "known when you predict (--ignore)."
        )
    if far := columns.outliers(stream):
        found.append(
            f"a value is over {columns.FAR_OUT} standard deviations from the rest in "
            f"{_some(far, 3)}. One such row can decide the ranking."
        )
    if unseen := columns.unseen_categories(stream):
        found.append(
            f"SGD is scored on whole categories of {unseen[0]!r} that the task's training rows "
            "lack, which counts against restarting. A refit holds out no rows."
        )
    if max(fit.pooled, fit.by_task) < 0.1 and _gain(advice) < 0.1:
        found.append("a linear model explains little here, so no agent can do much.")
    return [f"Warning: {each}" for each in found]


def _wrapped(*paragraphs: str) -> list[str]:
    wrapper = textwrap.TextWrapper(80, break_on_hyphens=False)
    return [line for paragraph in paragraphs for line in wrapper.wrap(paragraph)]


def _on_sgd(advice: Findings) -> list[list[str]]:
    """Return the paragraphs on SGD: how it was scored, each score, and the critical duration."""
    fit, tried = advice.fit, advice.durations_tried
    solved = "Losses are exact expectations over SGD's draws."
    if advice.runs:
        why = "The stream is too large to solve exactly. " * bool(tried)
        solved = f"{why}Losses are simulated, over {advice.runs:,} runs of SGD."
    start = "A restart begins by predicting zero."
    if hasattr(advice.stream, "mean"):
        start = (
            "The data are scaled by the training rows of all tasks, so a restart knows the mean of "
            f"the future: it begins by predicting the overall mean, {num(advice.stream.mean)}."
        )
    pooled, by_task = (f"{each:.1%}" if each > 0 else "none" for each in (fit.pooled, fit.by_task))
    method = _wrapped(
        f"The rest is for SGD, with N = {advice.steps:,} steps a task at batch size "
        f"{advice.batch_size:,}, scored on {advice.blocks:,} held-out blocks of neighbouring rows."
        f"{' Other blocks chose the step sizes.' * advice.is_tuned} {solved}",
        "ITL restarts on each task, Fine-tuning keeps its weights, and JTL also replays all "
        f"earlier tasks. {start}",
        f"Always guessing the overall mean has an error of {num(math.sqrt(2 * fit.baseline))}. One "
        f"least-squares fit to all tasks explains {pooled} of that variance, and a fit to each "
        f"task {by_task}.",
    )
    scores = [
        _wrapped(f"On {title}, {advice.best(score)} leads. {_how_sure(advice, score)}")
        + _table(advice, score)
        for score, title in _TITLES.items()
    ]
    itl, jtl = map(num, advice.own_step_sizes)
    duration = _wrapped(
        f"Critical duration: over the whole life and on all held-out rows, JTL at step size {jtl} "
        f"beats ITL at {itl} {durations(advice.own_step_durations)}."
        + (f" Only N = 2, 4, … {tried[-1]:,} were simulated, so this is rough." if tried else "")
    )
    return [method, *scores, duration]


def _sgd_line(advice: Findings) -> str:
    if doubt := advice.doubt():
        return f"With SGD, {advice.best()} leads, but {doubt.value} (--all)."
    return f"With SGD, {advice.best()} does best. --all gives the rest."


def _fitted(paragraphs: list[str], room: int, what: str) -> list[str]:
    """Return the lines of as many paragraphs as there is room for, and a count of the others."""
    for kept in range(len(paragraphs), -1, -1):
        rest = [f"{what} left out: {len(paragraphs) - kept} (--all)."] if paragraphs[kept:] else []
        if len(lines := _wrapped(*paragraphs[:kept], *rest)) <= room:
            break
    return lines


def as_text(advice: Findings, *, everything: bool = False, read: str = "") -> str:
    """Return what `driftbook advise` prints. `read` says what was read, in place of the counts."""
    stream = advice.stream
    inputs = list(dict.fromkeys(getattr(stream, "features", ())))
    source = _some(inputs, len(inputs) if everything else 3) or "no feature"
    opening = _wrapped(
        *(read or f"{len(stream.y):,} rows make {stream.tasks:,} tasks.").splitlines(),
        f"Predicting {target_name(advice)!r} from "
        f"{source if hasattr(stream, 'features') else f'{stream.dim} features'}.",
    )
    notes = getattr(stream, "notes", ())
    grave = [note for note in notes if _GRAVE.match(note)]
    urgent, notes = grave + warnings(advice), [note for note in notes if note not in grave]
    answer, table = _wrapped(*headline(advice)), _table(advice, "refit")
    period, star = getattr(stream, "period", "task"), "; * is not clearly behind"
    legend = _wrapped(
        f"Errors are root mean squares, with each {period} but the first predicted from those "
        f"before it; ± is one standard error{star * (not advice.decided('refit'))}."
    )
    if everything:
        parts = [opening + _wrapped(*urgent, *notes), answer, table + legend, *_on_sgd(advice)]
    else:
        legend += _wrapped(_sgd_line(advice))
        # What is urgent matters more than a far-off policy, and a policy more than a note.
        room = MOST_LINES - 2 - len(opening + answer + legend)
        table = _fitted(table, max(4, room - len(_wrapped(*urgent)) - bool(notes)), "  policies")
        parts = [
            opening + _fitted(urgent + notes, room - len(table), "Notes"),
            answer,
            table + legend,
        ]
    return "\n\n".join("\n".join(lines) for lines in parts)
