import re

import pytest

from driftbook_tools.claims import CLAIMS, REFERENCE, Checker, Verdict
from driftbook_tools.cli import reports
from driftbook_tools.publish import verdicts


def outcome(name, runs=1, **changes):
    return Checker(REFERENCE.replace(**changes), runs, 0).check(CLAIMS[name])


def mark(name, runs=1, **changes):
    return verdicts.marks([outcome(name, runs, **changes)])


@pytest.mark.parametrize(
    ("name", "reading", "there"),
    [
        ("instability-terms", "population gradients", "is 0.0002579, .* gives 0.0002578"),
        ("expected-instability", "population gradients", "is 1,345, .* gives 1,350"),
        ("jtl-transient", "a loss on the replay mixture", "is 0.07055, .* gives 0.07055"),
    ],
)
def test_a_mark_names_the_reading_under_which_its_formula_holds(name, reading, there):
    summary, body = mark(name).split("</summary>")
    assert f"holds for {reading}<" in summary
    assert re.search(f"For {reading}, .*{there}\\. Under this book's conventions", body)


def test_each_agent_has_its_own_link_at_88():
    links = {CLAIMS[name].link for name in ("itl-transient", "jtl-transient")}
    assert links == {f"transient.ipynb#verdict-{agent}-transient" for agent in ("itl", "jtl")}


def test_an_equation_of_the_paper_is_a_link_and_one_of_the_book_has_no_bare_number():
    assert "as [(79)](instability.ipynb#eq-79) does" in mark("jtl-transient")
    for claim in CLAIMS.values():
        labels = [check.label for check in claim.checks]
        words = " ".join([claim.source, claim.topic, claim.statement, claim.remark, *labels])
        assert not re.search(r"\(E\d+\)(?!\]\()", words), claim.name


def test_the_tally_adds_up_to_the_list():
    listed, in_paper, further, *by_verdict = map(int, re.findall(r"\d+", verdicts.tally()))
    assert listed == len(CLAIMS) == in_paper + further
    assert in_paper == sum(by_verdict) == sum(claim.in_paper for claim in CLAIMS.values())


def test_a_slip_shows_its_counterexample_before_this_page():
    counterexample, _ = mark("itl-bound").split("At this page's parameters")
    for text in ("ΣΔ = 0.01 I", "is 1.254", "lower bound of 2.345", "gives 1.222"):
        assert text in counterexample


@pytest.mark.parametrize("name", ["duration-threshold", "itl-bound", "jtl-transient"])
def test_our_reconstruction_is_not_called_printed(name):
    found = outcome(name)
    for text in (verdicts.marks([found]), verdicts.details(found)):
        assert "printed" not in text
        assert "our reconstruction" in text
    assert "printed" not in reports.outcome_text(found)


def test_a_proof_is_marked_and_shown():
    text = mark("lag-covariance")
    assert "proved</span></summary>" in text
    assert "sp.summation" in text
    assert "paper.lag_covariance(k)" in text
    assert "proved" not in mark("walk")


def test_nothing_is_said_to_pass_beside_a_formula_that_is_off():
    found = outcome("jtl-transient", 1000)
    for text in (verdicts.marks([found]), verdicts.details(found), verdicts.summary([found])):
        assert "passed" not in text
    assert re.match(
        r"passed +our check of .* on the formula: holds under", reports.outcome_text(found)
    )


def test_a_one_sided_check_is_not_shown_as_agreement():
    found = outcome("kalman-floor", 1000)
    for text in (verdicts.details(found), reports.outcome_text(found)):
        lines = [line for line in text.splitlines() if "one-sided" in line]
        assert ["s.e." in line for line in lines] == [False, False]


def test_a_growth_exponent_names_its_tasks():
    assert "between tasks 200 and 400: the exact value is 1.00" in mark("diffusive-growth")


def test_a_mark_admits_a_simulation_that_tests_nothing():
    text = mark("instability-terms", 1000, noise_std=1e10)
    assert re.search(r"the exact value is 7\.31[78].* too noisy to test", text)


def test_a_slip_gives_the_gap_and_leads_to_its_correction():
    text = mark("stationary-trace")
    assert "81% too low" in text
    assert "(claims.ipynb#finding-stationary-trace) gives 0.03125" in text


def test_every_formula_that_misses_has_a_correction():
    for claim in CLAIMS.values():
        assert (claim.verdict in (Verdict.SLIP, Verdict.OTHER_READING)) == bool(claim.correction)
        assert (claim.verdict == Verdict.OTHER_READING) == bool(claim.reading)
