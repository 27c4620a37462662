"""What the browser's Python does, tried on this one."""

import json
import shutil

import pytest

import driftbook as db
from driftbook_tools import notebooks
from driftbook_tools.live.rerun import rerun
from driftbook_tools.parameters.resolve import resolve
from driftbook_tools.publish import contests
from driftbook_tools.publish.figures import cells
from driftbook_tools.publish.figures.citation import publication
from driftbook_tools.publish.figures.figure import Cell
from driftbook_tools.site.live import describe
from support import need

QUICK = [["tasks", "3"], ["steps", "5"], ["dim", "2"], ["runs", "64"]]


def described(name, parameters=None, reads=None, runs=2000):
    about = {"name": name, "number": 1, "command": "", "reads": reads, "runs": runs}
    about["chapter"] = notebooks.figure_chapters()[name]
    return describe(about, {"numbers": {"rows": []}}, resolve(parameters or {}), publication())


def run(figure, typed=QUICK, sources=None, preview=False):
    return rerun(figure, typed, sources or [cell["source"] for cell in figure["cells"]], preview)


@pytest.fixture(scope="module")
def figure():
    return described("loss-by-step")


@pytest.mark.slow
def test_the_curves_that_come_first_are_those_that_stay(built):
    def curves(reply):
        layers = reply["plot"]["layers"]
        return [layer for layer in layers if layer.get("kind") in ("exact", "printed", "formula")]

    need(shutil.which("npm"), "npm")
    figures = [json.loads(path.read_bytes()) for path in built.glob("html/live/*/figures/*")]
    # One that asks `is_preview` may leave some of its points for later.
    figures = [f for f in figures if f["preview"] == 1 and "is_preview" not in str(f["cells"])]
    assert len(figures) > 10
    for figure in figures:
        typed = [pair for pair in QUICK if pair[0] in figure["uses"]]
        first, last = run(figure, typed, preview=True), run(figure, typed)
        assert curves(first) == curves(last) != [], figure["name"]
        assert first.keys() == {"plot", "title"}


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ([["optima", "mine.csv"]], "optima concerns a file"),
        ([["dim", "2"], ["DIM", "3"]], "dim is given twice"),
        ([["steps", "1e9"], ["tasks", "1000"]], "at most"),
    ],
)
def test_what_cannot_run_is_refused(figure, typed, words):
    assert words in run(figure, typed)["error"]["message"]


def test_a_value_is_called_unused_only_if_a_run_without_it_agrees(figure):
    mistaken = figure | {"uses": [name for name in figure["uses"] if name != "noise_std"]}
    assert run(mistaken, [*QUICK, ["noise_std", "2"]])["notes"] == []
    (note,) = run(mistaken, [*QUICK, ["noise_std", "1"]])["notes"]
    assert note == "The numbers are the same without your σ = 1."
    (note,) = run(figure, [*QUICK, ["baseline", "window:3"]])["notes"]  # not the chapter's at all
    assert note == "The numbers are the same without your baseline = Window(3)."


def test_a_first_look_has_few_runs_and_its_code_knows(figure, capsys):
    sources = [*(cell["source"] for cell in figure["cells"]), "print(book.is_preview, runs)"]
    for preview in (True, False):
        assert run(figure, sources=sources, preview=preview)["plot"]
    assert capsys.readouterr().out.splitlines()[-2:] == ["True 8", "False 64"]


def test_more_runs_are_offered_only_as_far_as_the_figure_takes_them():
    figure = described("single-walks", runs=500)
    replies = [run(figure, [*QUICK[:3], ["runs", runs]]) for runs in ("64", "256", "500", "600")]
    assert [reply["more_runs"] for reply in replies] == [256, 500, 0, 0]
    assert replies[-1]["notes"] == ["This figure takes 500 of your 600 runs."]


def test_a_step_size_that_a_figure_does_not_use_is_no_obstacle():
    typed = [["dim", "50"], ["batch_size", "1"], ["tasks", "2"], ["steps", "2"], ["runs", "8"]]
    assert "-p step_size 0.02" in run(described("stability-edge"), typed)["command"]
    assert run(described("loss-by-step"), typed)["error"]["names"][0] == "step_size"


@pytest.mark.parametrize(
    ("method", "line"),
    [
        ("def step(self, x, y, step_size):\n        return self.theta + 1", 2),
        ("def step(self, x, y):\n        pass", 2),
        ("def step(self, x, y, step_size):\n        self.theta = self.theta[0]", 2),
        ("def step(self, x, y, step_size):\n        self.theta -= x", 3),
    ],
)
def test_a_faulty_learner_is_blamed_on_the_readers_own_line(figure, method, line):
    folded = "import driftbook as db\ndef enter(mine):\n    db.simulate(db.Setting(), mine, 8)"
    figure = figure | {"cells": [{"source": folded, "role": "hidden"}]}
    mine = f"class Mine(db.Learner):\n    {method}\nenter(Mine())"
    error = run(figure, sources=[folded, mine])["error"]
    assert (error["cell"], error["line"]) == (1, line)
    assert "Mine.step" in error["message"]


@pytest.mark.parametrize(
    ("code", "line", "message"),
    [
        ("a = 1\nb = (", 2, "SyntaxError"),
        ("def f():\n    return nothing\nf()", 2, "NameError"),
        ("\n\ndb.Setting(dim=0)", 3, "dim must be"),
        ("raise SystemExit", 1, "SystemExit"),
    ],
)
def test_an_error_in_edited_code_has_its_cell_and_line(figure, code, line, message):
    error = run(figure, sources=[figure["cells"][0]["source"], code])["error"]
    assert (error["cell"], error["line"]) == (1, line)
    assert error["message"].startswith(message)


def test_a_site_holds_nothing_of_the_builders_files(tmp_path):
    (file := tmp_path / "secret.csv").write_text("0.123,1\n2,1\n1,3\n")
    assert described("your-optima", {"optima": file}, "optima").keys() >= {"needs", "command"}
    for name, reads in (("your-optima", "optima"), ("loss-by-step", None)):
        text = json.dumps(described(name, {"optima": file}, reads))
        assert "secret" not in text
        assert "0.123" not in text


def test_a_slow_cell_above_an_edit_runs_once_and_its_values_are_not_spoilt(monkeypatch, capsys):
    monkeypatch.setattr(cells, "_SLOW", -1)
    slow = "import driftbook as db\nprint('slow')\nfound = [db.JTL]\ndef scaled(): return k * n"
    session = cells.Session({"n": 2}, remembers=True)

    def run(*sources):
        return session.run([Cell(source, "shown") for source in sources])

    for k in (1, 5):
        variables = run(slow, f"k = {k}\nfound.append(scaled())")
        assert variables["found"][1:] == [2 * k]
        assert variables["found"][0] is variables["db"].JTL
    assert capsys.readouterr().out == "slow\n"
    assert "k" not in run(f"{slow}\n", "pass")
    assert capsys.readouterr().out == "slow\n"


@pytest.mark.slow
def test_another_learner_does_not_wait_for_the_whole_contest_again(monkeypatch):
    monkeypatch.setattr(cells, "_SLOW", -1)
    figure = described("your-method")
    *above, last = (cell["source"] for cell in figure["cells"])
    first, entered, compare = run(figure), [], db.compare
    monkeypatch.setattr(
        contests, "compare", lambda *given: entered.extend(given[1]) or compare(*given)
    )
    second = run(figure, sources=[*above, f"{last}\n# edited"])
    assert set(entered) == {"yours"}
    assert second["plot"] == first["plot"]


def test_kept_values_make_the_figure_of_vary(figure):
    sources = [cell["source"] for cell in figure["cells"]]
    reply = rerun(figure, QUICK, sources, False, [["dim", "7"], ["dim", "2.0"], ["dim", "1"]])
    record = json.loads(reply["files"]["json"])
    assert record["varied"] == {"parameter": "dim", "values": [1, 2, 7]}
    assert reply["command"].endswith('--vary dim "[1, 2, 7]"')
    assert reply["stem"] == "loss-by-step-by-dim"
    assert rerun(figure, QUICK, sources, False, [["dim", "2"]])["stem"] == "loss-by-step"
    assert (
        "does not use" in rerun(figure, QUICK, sources, False, [["rows", "2"]])["error"]["message"]
    )


@pytest.mark.parametrize(
    ("edit", "own_code"), [("# A comment", None), ("plot.rows[0][4] += 1", True)]
)
def test_edited_code_is_not_the_books_if_its_numbers_are_not(figure, edit, own_code):
    reply = run(figure, sources=[*(cell["source"] for cell in figure["cells"]), edit])
    assert json.loads(reply["files"]["json"])["own_code"] == own_code
    assert "Figure ``" not in reply["files"]["bib"]
