"""Put advice into plain words. Only `as_text` quotes a cell of the table: a task's label."""

import math
import textwrap

import numpy as np

from driftbook.model.agents import Agent, Decay, Fading
from driftbook.model.validation import ParameterError
from driftbook.questions.scores import CLEAR, LEAST_LEAD
from driftbook.streams.estimate_drift import estimate_drift
from driftbook.streams.stream import Stream
from driftbook_tools.advice import suspects
from driftbook_tools.advice.findings import RECENT, Findings
from driftbook_tools.advice.standings import FAR_BEHIND, Doubt, Standing
from driftbook_tools.tables.notes import Kind, Note
from driftbook_tools.tables.table_stream import TableStream
from driftbook_tools.words import listed, num

MOST_LINES = 25  # in the short answer
UNEVEN = 5  # a recent error this many times their median leaves no one number to expect


def _short(name: object) -> str:
    """Return a name that is short, and has nothing in it that a terminal would obey."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= 32 else f"{text[:20]}…{text[-11:]}"


def _some(names: list[str], most: int = 3) -> str:
    return listed([*names[:most], f"{len(names) - most} more"] if names[most + 1 :] else names)


def period(stream: Stream) -> str:
    """Return what one task is called."""
    return stream.period if isinstance(stream, TableStream) else "task"


def column_names(stream: Stream) -> list[str]:
    """Return the name of each column of (x, y)."""
    if isinstance(stream, TableStream):
        return [*stream.features, "the intercept", stream.target]
    return [*(f"x[:, {place}]" for place in range(stream.dim)), "y"]


def target_name(stream: Stream) -> str:
    """Return the target's name, fit to print."""
    return _short(column_names(stream)[-1])


def _label(stream: Stream, k: int) -> str:
    label, unit = _short(stream.labels[k]), period(stream)
    return f"{unit} {label}" if unit == "task" or label.isdigit() else label


def _cost(standing: Standing, best: Standing) -> str:
    """Return how much more error it has than the best, with a standard error if there is one."""
    if best.rmse and standing.rmse > FAR_BEHIND * best.rmse:
        return f"{num(standing.rmse / best.rmse, 2)} times"
    gap, stderr = (each / (best.rmse or 1.0) for each in standing.rmse_gap(best))
    return f"{gap:z,.1%}" + f" ± {stderr:,.1%}" * (standing.doubt is not Doubt.FEW)


def _fitted_on(agent: Agent, unit: str) -> str:
    if not isinstance(fading := agent.weights, Fading):
        return f"what {agent} replays"
    if fading.length == 1 or fading.rate == 0:
        return f"the last {unit} alone"
    span = f"the last {fading.length:,} {unit}s" if fading.length else f"all {unit}s so far"
    return span + (fading.rate < 1) * f", weighted by {num(fading.rate)}^age"


def _gain(advice: Findings) -> float:
    """Return the share of the loss of guessing the mean so far which the best refit removes."""
    usual = advice.without or advice
    return usual.guessing_rmse and 1 - (usual.ranking()[0].rmse / usual.guessing_rmse) ** 2


def _how_sure(advice: Findings) -> str:
    """Say whether the best is clearly so; and if not, why, and how large the gap could be."""
    best, *rivals = advice.ranking()
    if (doubt := advice.doubt()) is None:
        cost = _cost(rivals[0], best)
        more = "the" if cost.endswith("times") else "more"
        return f"Its lead is clear: the next best has {cost} {more} error."
    obstacle = f"The lead is not clear: {doubt.value}.".replace("task", period(advice.stream))
    if doubt is not Doubt.CHANCE or not best.rmse:
        return obstacle
    close = [each for each in rivals if each.doubt is Doubt.CHANCE]
    # In ratios of errors, since none can be more than 100% lower.
    ends = [
        math.log(each.rmse / best.rmse) + reach * each.rmse_gap(best)[1] / (each.rmse + best.rmse)
        for each in close
        for reach in (-2 * CLEAR, 2 * CLEAR)
    ]
    others = f"{len(close)} others" if close[1:] else close[0].agent
    if max(ends) > math.log(FAR_BEHIND):
        return f"The lead is not clear: errors vary too much to tell {best.agent} from {others}."
    return (
        f"Too close to call: the data cannot separate {best.agent} from {others}, whose error "
        f"could be from {-math.expm1(min(ends)):z.1%} lower to {math.expm1(max(ends)):z.1%} higher."
    )


def headline(advice: Findings) -> list[str]:
    """Return what to do, the error to expect, and how sure that is."""
    stream, errors, unit = advice.stream, advice.recent_errors, period(advice.stream)
    error = f"an error near {num(advice.expected_rmse, 3)}"
    seen = f"the last {len(errors)} {unit}s had {num(errors.min(), 3)} to {num(errors.max(), 3)}"
    if len(errors) == 1:
        seen = f"only one {unit} could be scored"
    elif errors.max() > UNEVEN * np.median(errors):
        error = "an uneven error"
    elif len(errors) == RECENT and errors[RECENT // 2 :].min() > errors[: RECENT // 2].max():
        error, seen = f"an error of {num(advice.expected_rmse, 3)} or more", f"{seen}, and rising"
    rows = f" on {_fitted_on(advice.best(), unit)}" * (len(advice.refits) > 1)
    action, expect = f"Refit each {unit}{rows}.", "Expect"
    if _gain(advice) < LEAST_LEAD:
        is_wild = advice.without or suspects.outliers(stream)
        first = "Check the far-out values" if is_wild else "Do not refit"
        action = f"{first}: no refit is {LEAST_LEAD:.0%} better than guessing the mean so far."
        expect = f"The best refit{rows} has"
    return [action, f"{expect} {error} in {target_name(stream)}: {seen}.", _how_sure(advice)]


def _why(advice: Findings) -> str:
    """Set the winner beside the law for the best decay, which played no part in choosing it."""
    stream, unit = advice.stream, period(advice.stream)
    try:
        law = estimate_drift(stream)
    except ParameterError:  # tasks too few, or too small to be fitted alone
        return ""
    if not (law.drift or law.noise) or len(advice.refits) < 2 or _gain(advice) < LEAST_LEAD:
        return ""
    if law.drift and law.noise:
        size = f"is {num(law.drift / law.noise, 2)} times"
    else:
        size = "swamps" if law.drift else "is lost in"
    measured = f"one {unit}'s drift {size} the noise of a linear fit to one {unit}"
    ideal = Decay(round(law.decay, 2))
    weights = stream.replay_matrix(ideal, ahead=True)
    nearest = min(
        (each.agent for each in advice.ranking()),
        key=lambda agent: np.abs(stream.replay_matrix(agent, ahead=True) - weights).sum(),
    )
    if nearest is advice.best():
        return f"Why: {measured}, which calls for {ideal}; no policy here is nearer to that."
    return f"Drift and noise alone would pick {nearest} instead: {measured}."


def _table(advice: Findings) -> list[str]:
    """Return the policies' errors. If one task sways them, gaps would mislead, and are left out."""
    standings, unit, odd = advice.ranking(), period(advice.stream), advice.odd_task
    rest = {each.agent.name: each for each in (advice.without or advice).ranking()}
    is_open = odd is None and not advice.decided()
    beside = "above the best" if odd is None else f"without {_label(advice.stream, odd)}"
    rows = [("refit on", "error", beside, "agent")]
    for each in standings:
        above = _cost(each, standings[0]) * (each is not standings[0])
        name = _fitted_on(each.agent, unit) + " *" * (is_open and not each.behind)
        third = above if odd is None else num(rest[each.agent.name].rmse)
        rows.append((name, num(each.rmse), third, each.agent.name))
    left, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ("  ".join([name.ljust(left), *map(str.rjust, rest, widths)]) for name, *rest in rows)
    return [f"  {line}" for line in lines]


def warnings(advice: Findings) -> list[str]:
    """Return what in the data may make the advice mislead."""
    stream, found = advice.stream, []
    names = [repr(_short(name)) for name in column_names(stream)]
    if far := [
        f"{names[place]} on line {stream.lines[row]}"
        if isinstance(stream, TableStream)
        else f"{names[place]} at row {row}"
        for place, row in suspects.outliers(stream).items()
    ]:
        found.append(
            f"a value is over {suspects.FAR_OUT} standard deviations from the rest in "
            f"{_some(far)}. One such row can decide the ranking."
        )
    if leaks := list(dict.fromkeys(names[place] for place in suspects.giveaways(stream))):
        found.append(
            f"the target is nearly given away by {_some(leaks)}. Leave out what would not be "
            "known when you predict (--ignore)."
        )
    if LEAST_LEAD <= _gain(advice) < 0.1:
        found.append("the model explains little here, so no policy can do much.")
    return [f"Warning: {each}" for each in found]


def _notes(advice: Findings) -> tuple[list[str], list[str]]:
    """Return the notes that may change the answer, and the others."""
    stream, unit = advice.stream, period(advice.stream)
    read: list[Note] = list(stream.notes) if isinstance(stream, TableStream) else []
    read.sort(key=lambda note: note.kind)
    urgent: list[str] = [note for note in read if note.kind is Kind.ROWS]
    if advice.left_out:
        urgent.append(f"Left out {listed(advice.left_out)}, since the model takes no weights.")
    if (missing := np.diff(stream.periods) - 1).any():
        k = int(missing.argmax())
        urgent.append(
            f"There is a gap of {missing[k]:,} {unit}{'s' * bool(missing[k] > 1)} between "
            f"{_label(stream, k)} and {_label(stream, k + 1)}"
            + f", and {missing.sum():,} are missing in all" * bool(missing.sum() > missing[k])
            + f". Ages count {unit}s, and a policy with no task in its span takes the latest."
        )
    return urgent + warnings(advice), [note for note in read if note.kind is not Kind.ROWS]


def _wrapped(*paragraphs: str) -> list[str]:
    wrapper = textwrap.TextWrapper(80, break_on_hyphens=False)
    return [line for paragraph in paragraphs for line in wrapper.wrap(paragraph)]


def _fitted(paragraphs: list[str], room: int, what: str) -> list[str]:
    """Return the lines of as many paragraphs as there is room for, and a count of the others."""
    for kept in range(len(paragraphs), -1, -1):
        rest = [f"{what} left out: {len(paragraphs) - kept} (--all)."] if paragraphs[kept:] else []
        if len(lines := _wrapped(*paragraphs[:kept], *rest)) <= room:
            break
    return lines


def as_text(advice: Findings, *, everything: bool = False, read: str = "") -> str:
    """Return what `driftbook advise` prints. `read` says what was read, in place of the counts."""
    stream, source = advice.stream, f"{advice.stream.dim} features"
    if isinstance(stream, TableStream):
        inputs = [repr(_short(name)) for name in dict.fromkeys(stream.features)]
        source = _some(inputs, len(inputs) if everything else 3) or "no feature"
    opening = _wrapped(
        *(read or f"{len(stream.y):,} rows make {stream.tasks:,} tasks.").splitlines(),
        f"Predicting {target_name(stream)!r} from {source}.",
    )
    if advice.odd_task is not None and (rest := advice.without):
        reason = (
            f"Without {_label(stream, advice.odd_task)}, which sways these errors, {rest.best()} "
            f"leads with {num(rest.ranking()[0].rmse)}. {_how_sure(rest)}"
        )
    else:
        reason = _why(advice)
    answer, table = _wrapped(*headline(advice), reason), _table(advice)
    stderr = "; ± is one standard error" * any("±" in line for line in table)
    star = "; * is not clearly behind" * any(" * " in line for line in table)
    legend = _wrapped(
        f"Errors are root mean squares over all {period(stream)}s but the first; guessing the mean "
        f"so far gives {num(advice.guessing_rmse)}{stderr}{star}."
    )
    urgent, notes = _notes(advice)
    if everything:
        opening += _wrapped(*urgent, *notes)
    else:  # What is urgent matters more than a far-off policy, and a policy more than a note.
        room = MOST_LINES - 2 - len(opening + answer + legend)
        table = _fitted(table, max(4, room - len(_wrapped(*urgent)) - bool(notes)), "  policies")
        opening += _fitted(urgent + notes, room - len(table), "Notes")
    return "\n\n".join("\n".join(lines) for lines in (opening, answer, table + legend))
