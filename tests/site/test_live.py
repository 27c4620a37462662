"""Live figures as a reader meets them. Most tests share one page, and so one start of Python."""

import json
import re
import shutil
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from driftbook.model.validation import ParameterError
from driftbook_tools import notebooks
from driftbook_tools.citing import records
from driftbook_tools.figures.reproduce import reproduce
from driftbook_tools.parameters.definition import resolve
from support import need

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("live")]

PAGE, FIGURE = "book/setup.html", "loss-by-step"
MARKUP = "<img src=x onerror=alert(1)>"
PATIENCE = 600_000  # ms: only a fault should ever reach it
OTHER_VALUES = {
    **{"input_cov": "[1, 0.5, 0.8]", "drift_cov": "0.6", "prior_cov": "0.5", "noise_std": "0.7"},
    **{"step_size": "0.08", "batch_size": "3", "steps": "7", "tasks": "4", "runs": "70"},
    **{"drift": "fractional:0.7", "agent": "window:2", "agents": "itl,decay:0.5", "seed": "7"},
    "data": "cars",
}
# A figure of another chapter is opened on the same page, which spares it a Python of its own.
OPEN_HERE = """async ([name, query]) => {
  if (!document.getElementById(`fig-${name}`)) document.querySelector("article").insertAdjacentHTML(
    "beforeend", `<div class="drift-figure" id="fig-${name}"><picture></picture>
    <div class="live-open"><button value="${name}">Change</button></div></div>`);
  history.pushState(null, "", `?${query}`);
  await (await import("../_static/live-address.js")).follow(name);
}"""
FIGURES = [
    pytest.param(name, marks=[pytest.mark.ci_only] * (chapter in ("real-data", "methods")))
    for name, chapter in notebooks.figure_chapters().items()
    if name != "your-optima"  # drawn only from a reader's file
]


class View:
    """One figure's place on a page."""

    def __init__(self, page, name=FIGURE):
        self.page, self.name, self.box = page, name, page.locator(f"#fig-{name}")
        self.code = self.box.locator("textarea").first
        self.status = self.box.locator(".live-status [role=status]")
        self.caption = self.box.locator("figcaption")

    def open(self, **typed):
        self.page.evaluate(OPEN_HERE, [self.name, urlencode({"live": self.name} | typed)])
        return self

    def ends(self, state="done"):
        expect(self.box).to_have_attribute("data-live", re.compile("done|error"), timeout=PATIENCE)
        problems = self.box.locator(".live-problem, [role=status]").all_text_contents()
        assert self.box.get_attribute("data-live") == state, "".join(problems)
        return self

    def press(self, label):
        self.box.get_by_role("button", name=label).click()
        return self

    def field(self, name):
        return self.box.locator(f"input[name={name}]")

    def problem(self, name):
        return self.box.locator(f"#live-{self.name}-{name}-problem")

    def type(self, name, text):
        self.field(name).fill(text)
        self.field(name).press("Enter")
        return self

    def run(self, code):
        self.code.fill(code)
        self.code.press("Control+Enter")
        return self

    def save(self, suffix, folder):
        with self.page.expect_download() as download:
            self.box.locator(f'a[download="{self.name}.{suffix}"]').click()
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path

    def record(self):
        link = self.ends().box.locator(f'a[download="{self.name}.json"]')
        return link.evaluate("async (link) => (await fetch(link.href)).json()")

    def query(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))


@pytest.fixture(scope="module", autouse=True)
def described(built):
    need(shutil.which("npm"), "npm")
    return lambda name: json.loads((built / f"html/live/figures/{name}.json").read_bytes())


@pytest.fixture(scope="module")
def page(stay):
    return stay(PAGE)


@pytest.fixture
def view(page):
    yield View(page).open().ends()
    page.set_viewport_size({"width": 1280, "height": 800})
    View(page).open().press("Restore the book's code")


@pytest.mark.parametrize("name", FIGURES)
def test_reproduce_confirms_every_figure_at_other_parameters(page, described, name, tmp_path):
    typed = {key: text for key, text in OTHER_VALUES.items() if key in described(name)["used"]}
    view = View(page, name).open(**typed).ends()
    assert view.box.locator(".live-chart svg").count() > 1
    record = records.read(file := view.save("json", tmp_path))
    assert record["parameters"] == resolve(described(name)["start"] | typed).public()
    assert not record["own_code"]
    agrees, report = reproduce(file, tmp_path)
    assert agrees, report
    assert "were not compared" not in report


def test_every_figure_has_its_button(built):
    pages = "".join(path.read_text(encoding="utf-8") for path in built.glob("html/book/*.html"))
    buttons = re.findall(r'<button type="button" value="([\w-]+)" hidden>Change', pages)
    assert sorted(buttons) == sorted(each.values[0] for each in FIGURES)


def test_a_finished_view_offers_all_that_a_citation_needs(view, tmp_path):
    record = view.type("step_size", "0.1").record()
    assert record["parameters"]["step_size"] == 0.1
    assert "simulated" in {row[2] for row in record["numbers"]["rows"]}
    expect(view.box).to_contain_text("Your view of Figure")
    expect(view.caption).to_contain_text(re.compile("η = 0.1,.* 256 runs"))
    expect(view.box.locator(".figure-command pre")).to_have_text(
        f"driftbook figure {FIGURE} -p step_size 0.1 -p runs 256"
    )
    assert reproduce(view.save("svg", tmp_path), tmp_path)[0]
    assert record["fingerprint"] in view.save("bib", tmp_path).read_text(encoding="utf-8")
    ours, theirs = view.save("csv", tmp_path), tmp_path / f"reproduced/{FIGURE}.csv"
    ours, theirs = (each.read_bytes().splitlines() for each in (ours, theirs))
    assert (ours[0], len(ours)) == (theirs[0], len(theirs))


def test_only_the_parameters_in_use_have_fields_and_others_are_not_ignored(view, described):
    names = view.box.locator("input[name]:visible").evaluate_all("all => all.map((f) => f.name)")
    assert set(names) == set(described(FIGURE)["used"])
    expect(view.box.get_by_label("η step_size")).to_have_value("0.05")
    view.open(agent="window:3").ends()
    expect(view.field("agent")).to_be_visible()
    expect(view.caption).to_contain_text("The numbers are the same without your agent")


def test_exact_curves_come_before_the_dots_and_more_runs_on_request(view):
    view.box.locator(".live-chart").evaluate("""(chart) => {
      window.legends = [];
      const note = () => legends.push(chart.textContent);
      new MutationObserver(note).observe(chart, { childList: true });
    }""")
    view.type("noise_std", "2").ends()
    assert ["simulated" in text for text in view.page.evaluate("legends")] == [False, True]
    assert view.press("More runs").record()["parameters"]["runs"] == 1024
    expect(view.caption).to_contain_text("1,024 runs")


def test_back_restores_each_view_and_the_published_figure_is_a_click_away(view):
    view.type("dim", "3").ends().type("drift", "trend").ends()
    assert view.query() == {"live": FIGURE, "dim": "3", "drift": "trend"}
    view.press("Show the published figure")
    expect(view.box.locator("img")).to_be_visible()
    assert (view.query(), view.box.get_attribute("data-live")) == ({}, None)
    for drift in ("trend", "walk"):
        view.page.go_back()
        expect(view.field("drift")).to_have_value(drift)
        assert [view.record()["parameters"][name] for name in ("dim", "drift")] == [3, drift]


def test_a_newer_change_replaces_an_older(view):
    view.type("runs", "2000").type("steps", "20000")
    expect(view.status).to_contain_text(re.compile("Solving|Simulating"))
    assert view.type("steps", "6").record()["parameters"]["steps"] == 6


@pytest.mark.parametrize(
    ("name", "text"),
    [("step_size", "9"), ("noise_std", "0,5"), ("dim", "2.5"), ("drift", MARKUP), ("tasks", "1+1")],
)
def test_a_bad_value_gets_the_librarys_message_beside_its_field(view, name, text):
    with pytest.raises(ParameterError) as refusal:
        resolve({name: text})
    for give in (view.type, lambda *pair: view.open().ends().open(**dict([pair]))):
        give(name, text).ends("error")
        expect(view.problem(name)).to_have_text(str(refusal.value))
        assert view.box.locator("a[download], .live-problem *").count() == 0
    view.press("Reset the parameters").ends()
    expect(view.problem(name)).to_be_empty()


@pytest.mark.parametrize("name", ["code", "sources", MARKUP])
def test_a_link_carries_no_code(view, name):
    source = view.code.input_value()
    view.open(**{name: "print(1)"}).ends("error")
    expect(view.status).to_contain_text(f"unknown parameter {name!r}")
    assert view.code.input_value() == source


def test_it_works_by_keyboard_on_a_phone_in_the_dark(view):
    page = view.page
    page.set_viewport_size({"width": 390, "height": 800})
    view.press("Show the published figure")
    page.keyboard.press("Enter")  # the focus is back on "Change this figure"
    view.ends()
    slider = view.box.get_by_role("slider").first
    for _ in range(10):
        if not slider.evaluate("(slider) => slider === document.activeElement"):
            page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert view.record()["parameters"]["dim"] == 6
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for theme in ("dark", "light"):
        page.evaluate("(theme) => { document.documentElement.dataset.theme = theme; }", theme)
        found = Axe().run(page, context=f"#fig-{FIGURE}", options={"preload": False})
        assert not found.violations_count, found.generate_report()


def test_edited_code_is_the_readers_and_what_it_prints_stays_text(view, tmp_path):
    source = view.code.input_value()
    view.run(f"{source}\nprint({MARKUP!r})\ndb.ITL = db.JTL").ends()
    expect(view.box.locator(".live-printed")).to_have_text(MARKUP)
    expect(view.box).to_contain_text("from edited code")
    assert view.query() == {"live": FIGURE}
    assert "not the book's figure" in view.save("bib", tmp_path).read_text(encoding="utf-8")
    with pytest.raises(ParameterError, match="nothing was run"):
        reproduce(view.save("json", tmp_path), tmp_path)

    view.run(f"{source}\n\n1 / 0").ends("error")
    line = len(source.splitlines()) + 2
    expect(view.box).to_contain_text(f"Error in line {line}: 1 / 0 ZeroDivisionError")

    view.press("Restore the book's code").ends()  # what the edit did to the library is gone too
    assert reproduce(view.save("json", tmp_path), tmp_path)[0]


@pytest.mark.parametrize(
    ("loop", "python"), [("while True: print(1)", "kept"), ("all(itertools.repeat(1))", "new")]
)
def test_stop_ends_an_endless_loop_even_one_that_heeds_no_interrupt(view, loop, python):
    source = view.code.input_value()
    begin = "import itertools, sys; db.python = 'kept'; sys.stderr.write('\\rlooping: 1%|')"
    view.run(f"{begin}\n{loop}")
    expect(view.status).to_contain_text("looping", timeout=PATIENCE)
    view.press("Stop").ends("error")
    expect(view.status).to_have_text("Stopped.")
    view.run(f"{source}\nprint(vars(db).get('python', 'new'))").ends()
    expect(view.box.locator(".live-printed")).to_have_text(python)


@pytest.mark.ci_only
def test_a_readers_learner_is_drawn_beside_the_floor(page):
    view = View(page, "your-method").open(dim=2, tasks=2, steps=5, runs=16).ends()
    view.code = view.box.locator("textarea:visible").last
    source = view.code.input_value()
    lazy = "class Lazy(db.Learner):\n    def step(self, x, y, step_size):\n        pass\n\n"
    rows = view.run(lazy + source.replace("Mine()", "Lazy()")).record()["numbers"]["rows"]
    assert min(row[4] for row in rows if row[1] == "Lazy") > 1
    expect(view.box.locator(".live-chart")).to_contain_text("Lazy")


def test_nothing_loads_until_it_is_asked_for_and_a_reload_restores_the_view(visit):
    page = visit(PAGE)
    fetched = page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name)")
    assert {url for url in fetched if re.search("/live[-/]", url)} == set(page.workers) == set()
    view = View(page).press("Change this figure").type("tasks", "3")
    view.code.fill("my_edit = 1")
    page.reload()
    record = view.record()
    assert (record["parameters"]["tasks"], record["own_code"]) == (3, False)
    expect(view.press("Bring back your edits").code).to_have_value("my_edit = 1")


def test_a_page_says_why_it_cannot_run_a_figure(visit, built):
    view = View(visit((built / "html" / PAGE).as_uri())).press("Change this figure")
    expect(view.box).to_contain_text("make serve")
    page = visit(f"{PAGE}?live=../x")
    expect(page.get_by_text("“../x”, which is not on this page")).to_be_visible()
