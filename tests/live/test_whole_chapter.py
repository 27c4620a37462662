"""Running a whole chapter again, tried on this Python."""

from nbformat.v4 import new_code_cell

from driftbook_tools.live import whole_chapter
from driftbook_tools.parameters.definition import COMMON
from driftbook_tools.parameters.resolve import resolve
from driftbook_tools.publish.figures.citation import publication
from driftbook_tools.site.live import describe_chapter
from toy_book import chapter


def run(typed, *sources):
    notebook = chapter("A chapter", COMMON)
    notebook.cells += map(new_code_cell, sources)
    parts = []
    reply = whole_chapter.rerun(
        describe_chapter(notebook, "book/mine", {}, resolve({}), publication()), typed, parts.append
    )
    return reply, parts


def test_each_cell_hands_over_what_it_said_and_printed():
    typed = [["dim", "3"], ["agent", "itl"]]
    reply, (words, setup, *parts) = run(typed, "book.say(f'd is {dim}')", "print(dim)")
    assert (reply, words) == ({}, {"taken": "d = 3", "others": ["agent"]})
    assert "This page ran with d = 3" in setup["said"][0]
    found = [(part["cell"], part["said"], part["printed"]) for part in parts]
    assert found == [(3, ["d is 3"], ""), (4, [], "3\n")]


def test_nothing_is_said_from_what_a_failed_or_skipped_cell_should_have_set():
    failing = ("x = y = 1", "x = 1 / 0", "book.say(f'{x}')", "y = book.check('walk')", "print(y)")
    _, (_, _, _, *parts, last) = run([], *failing, "book.say('still here')")
    causes = ["ZeroDivisionError: division by zero", "claims are not checked in a browser"]
    assert [part["failed"] for part in parts] == [causes[0], causes[0], causes[1], causes[1]]
    assert last["said"] == ["still here"]


def test_a_bad_value_is_refused_before_anything_runs():
    reply, parts = run([["dim", "0"]], "print(dim)")
    assert (reply["error"]["names"], parts) == (["dim"], [])


def test_a_step_size_that_the_reader_did_not_choose_is_kept_stable_and_stated():
    reply, (words, *_) = run([["dim", "50"], ["batch_size", "1"]])
    assert (reply, words["taken"]) == ({}, "d = 50, η = 0.02, B = 1")
    assert run([["dim", "50"], ["step_size", "0.5"]])[0]["error"]["names"][0] == "step_size"
