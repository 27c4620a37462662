"""Claims and their outcomes as Markdown: the marks under an equation, and the claims page."""

import collections
import inspect
from collections.abc import Iterable, Mapping

from driftbook.model.setting import Setting
from driftbook_tools.claims import CLAIMS, REFERENCE, Outcome, Row, statistics
from driftbook_tools.claims.checking import differences
from driftbook_tools.claims.model import Check, Claim, Proof, Quantity
from driftbook_tools.publish.prose import assignments, num, percent, table

_MARKS = {
    "exact": "✓ exact",
    "approximate": "≈ approximate",
    "bound": "≤ a bound",
    "undecided": "? depends on a definition",
    "finding": "≠ differs",
    "inherited": "≠ differs, as (79) does",
    "slip": "≠ a slip",
}
_RECONSTRUCTED = "The values rest on [our reconstruction](setup.ipynb#our-conventions)."


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _linked(text: str, link: str) -> str:
    return f"[{text}]({link})" if link else text


def _blocks(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))


def _standing(claim: Claim) -> str:
    return claim.correction.kind if claim.correction else claim.verdict


def _mark(claim: Claim) -> str:
    proved = ", proved" * any(isinstance(check, Proof) for check in claim.checks)
    text = _MARKS[_standing(claim)] + proved
    return f'<span class="verdict-mark verdict-{claim.verdict}">{text}</span>'


def _case(setting: Setting) -> str:
    changes = differences(setting, REFERENCE)
    name = "[the reference case](claims.ipynb#reference-case)"
    return f"{name} with {assignments(changes)}" if changes else name


def _counterexample(outcome: Outcome, link: str = "") -> str:
    claim, quantity = outcome.claim, outcome.claim.checks[0]
    if not (claim.correction and isinstance(quantity, Quantity)):
        return ""
    setting, (printed, exact) = claim.cases[0], outcome.cases[0]
    gap = f"{percent(abs(printed / exact - 1))} too {'high' if printed > exact else 'low'}"
    corrected = _linked("corrected formula", link)
    return (
        f"In {_case(setting)}, the {quantity.label} is {num(exact)}, but {claim.lead_in(quantity)} "
        f"{num(printed)}: {gap}. The {corrected} gives {num(claim.correction.value(setting))}."
    )


def _simulated(row: Row) -> str:
    """Say how simulation bears on our exact value. It says nothing of the formula."""
    if row.status == "inconclusive":
        return f" Simulation would be [inconclusive](claims.ipynb#inconclusive): {row.note}."
    if row.simulated is None:
        return ""
    text = f" Simulation measures {num(row.simulated)} ± {num(row.stderr, 2)}"
    if row.score is None:
        return f"{text} for the floor; this is {row.note}."
    if 0 < abs(row.exact or 0) < statistics.LIMIT * (row.stderr or 0):
        return f"{text}, which is too noisy to test the exact value."
    power = f" (it would detect an error of {percent(row.detectable)})" if row.detectable else ""
    return f"{text}, {abs(row.score):.1f} s.e. from the exact value{power}."


def _found(claim: Claim, check: Check, row: Row) -> str:
    """Say what one check found."""
    label = _capital(row.label)
    if isinstance(check, Proof):
        code = inspect.getsource(check.holds)
        return (
            f"\n*Proved for every k:* {row.label}. Here `sp` is SymPy, the letters are its "
            "symbols, `same` is equality at all their values, and `paper` has the formulas that "
            f"the figures use.\n\n```python\n{code}```"
        )
    if not isinstance(check, Quantity):
        return f"- {label}: {row.note}." if row.note else f"- {label}."
    if row.tasks:
        label += f", between tasks {row.tasks // 2:,} and {row.tasks:,}"
    formula = "" if row.printed is None else f"; {claim.lead_in(check)} {num(row.printed)}"
    return f"- {label}: the exact value is {num(row.exact)}{formula}.{_simulated(row)}"


def _numbers(outcome: Outcome) -> str:
    claim = outcome.claim
    changes = f", but with {assignments(outcome.changes)}" if outcome.changes else ""
    found = (_found(claim, *pair) for pair in zip(claim.checks, outcome.rows, strict=True))
    return _blocks(
        f"*At this page's parameters{changes}:*",
        "\n".join(found),
        claim.aside(outcome.setting) if claim.aside else "",
        _RECONSTRUCTED if claim.reconstructed else "",
    )


def _under_its_equation(outcome: Outcome) -> str:
    claim = outcome.claim
    anchor, name = f'<a id="verdict-{claim.name}"></a>', claim.topic or claim.source
    example = _counterexample(outcome, f"claims.ipynb#finding-{claim.name}")
    numbers = [_numbers(outcome), f"[How we checked this](claims.ipynb#claim-{claim.name})."]
    fold = '<details class="claim-mark"><summary>{}</summary>'.format
    if _standing(claim) != "finding":
        said = f"{claim.statement} {claim.remark}", example
        return _blocks(fold(f"{anchor}{name} {_mark(claim)}"), *said, *numbers, "</details>")
    return _blocks(
        f'<blockquote class="verdict">{anchor}',
        f"{_mark(claim)} **A finding on {name}.** {claim.remark}",
        example,
        _blocks(fold("Its numbers on this page"), *numbers, "</details></blockquote>"),
    )


def marks(outcomes: Iterable[Outcome]) -> str:
    """Return a row of small marks, each of which opens to its numbers. A finding gets a box."""
    return _blocks('<div class="claim-marks">', *map(_under_its_equation, outcomes), "</div>")


def finding(outcome: Outcome) -> str:
    """Return how a formula differs, and the counterexample that shows it."""
    return _blocks(f"{_mark(outcome.claim)} {outcome.claim.remark}", _counterexample(outcome))


def details(outcome: Outcome) -> str:
    """Return a claim as one line, which opens to its checks and the cases behind its verdict."""
    claim = outcome.claim
    cases = [
        [_case(s), *map(num, pair)] for s, pair in zip(claim.cases, outcome.cases, strict=True)
    ]
    heading = [f"fixed case: {outcome.rows[0].label}", "formula", "exact"]
    return _blocks(
        f'<div class="claim"><a id="{claim.name}"></a><a id="claim-{claim.name}"></a>',
        "<details><summary>",
        f"{_mark(claim)} **{_capital(claim.source)}.** {claim.statement}",
        "</summary>",
        f"{claim.remark} {_linked('See it in its chapter', claim.link)}.",
        _numbers(outcome),
        table(heading, cases) if cases else "",
        "</details></div>",
    )


def summary(outcomes: Iterable[Outcome]) -> str:
    """Return the line of each claim."""
    return _blocks(*map(details, outcomes))


def contents(topics: Mapping[str, str]) -> str:
    """Return a list of the claims of these names, each with a link, its topic and its mark."""
    claims = ((CLAIMS[name], topic) for name, topic in topics.items())
    items = (f"- [{each.source}]({each.link}) {topic} {_mark(each)}" for each, topic in claims)
    return _blocks('<div class="claim-list">', "\n".join(items), "</div>")


def tally() -> str:
    """Count the verdicts on the paper's claims."""
    count = collections.Counter(_standing(claim) for claim in CLAIMS.values() if claim.in_paper)
    return (
        f"Of {count.total()} claims, {count['exact']} are exact, {count['approximate']} become "
        f"exact in the limit that the paper states, and {count['bound']} are bounds. We have "
        f"{count['finding']} findings, which touch {count['finding'] + count['inherited']} "
        f"claims; {count['slip']} claims have a slip, and {count['undecided']} depends on a "
        "definition that we have not seen."
    )
