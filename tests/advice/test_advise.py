import csv
import json
import math
import re

import numpy as np
import pandas as pd
import pytest

import driftbook as db
from driftbook.questions.scores import Blocks
from driftbook.streams.blocks import tuning_and_scoring_blocks
from driftbook_tools.cli import main
from driftbook_tools.cli.advice_numbers import as_data
from driftbook_tools.sources import ROOT

THREE = [db.ITL, db.FINETUNE, db.JTL]


def make_frame(drift=1.0, noise=0.3, rows=80, tasks=5, dim=2):
    rng, task = np.random.default_rng(0), np.repeat(range(tasks), rows)
    optima = 3 + drift * rng.standard_normal((tasks, dim)).cumsum(axis=0)
    x = rng.standard_normal((len(task), dim))
    y = 100 + 10 * (np.vecdot(x, optima[task]) + noise * rng.standard_normal(len(task)))
    return pd.DataFrame(x).add_prefix("x").assign(y=y, task=task)


def read(frame):
    return db.read_stream(frame, target="y", by="task")


def only(stream, role):
    """Return the stream without the held-out blocks of the other role: 0 tunes, 1 scores."""
    kept = ~stream.held_out
    for k in range(stream.tasks):
        kept[np.concatenate(tuning_and_scoring_blocks(stream, k)[role])] = True
    return db.Stream(stream.x[kept], stream.y[kept], stream.task[kept], stream.held_out[kept])


def words(advice):
    return " ".join(advice.details.split())


@pytest.fixture(scope="module")
def advice():
    return db.advise(read(make_frame()))


@pytest.mark.parametrize(
    ("score", "field"), [("current", "loss"), ("next", "next_loss"), ("past", "past_loss")]
)
def test_scores_are_backtests_on_some_blocks_at_the_best_step_for_the_others(advice, score, field):
    def loss(stream, agent, step_size):
        return getattr(db.backtest(stream, agent, step_size=step_size, steps=40), field).mean()

    tuning, scoring = only(advice.stream, 0), only(advice.stream, 1)
    for each in advice.standings[score]:
        expected = advice.stream.scale**2 * loss(scoring, each.agent, each.step_size)
        assert each.loss == pytest.approx(expected, rel=1e-9)
        others = [loss(tuning, each.agent, size) for size in (0.001, 0.003, 0.01, 0.03, 0.1, 0.2)]
        assert loss(tuning, each.agent, each.step_size) <= min(others) * (1 + 1e-9)


def test_the_standard_error_is_the_spread_over_fresh_blocks():
    rng, task = np.random.default_rng(0), np.repeat(range(3), 40)
    stream = db.Stream(np.ones((120, 1)), np.ones(120), task)
    blocks = Blocks(stream, [np.split(rows, 4) for rows in stream.scoring_rows])
    draws = 50 * blocks.task + (1 + blocks.task) * rng.standard_normal((2000, 12))
    variances = np.array([blocks.stderr(values) ** 2 for values in draws])
    assert abs(variances.mean() - (1 + 4 + 9) / 4) < 4 * variances.std() / np.sqrt(2000)


def test_repeating_each_row_does_not_shrink_the_standard_error():
    frame, options = make_frame(), {"step_size": 0.05, "steps": 40, "agents": THREE}
    once, often = (db.advise(read(frame.loc[frame.index.repeat(n)]), **options) for n in (1, 10))
    errors = ([each.stderr for each in one.standings["current"]] for one in (once, often))
    np.testing.assert_allclose(*errors, rtol=1e-6)


def test_drift_favours_fine_tuning_and_scarce_rows_favour_replay(advice):
    assert (advice.best(), advice.decided(), advice.steps) == (db.FINETUNE, True, 40)
    assert "Fine-tuning leads. Its lead is clear" in words(advice)
    scarce = read(make_frame(drift=0, noise=3, rows=16, tasks=30, dim=6))
    replay = db.advise(scarce, agents=THREE, steps=200, step_size=0.02)
    assert (replay.best(), replay.decided()) == (db.JTL, True)


def test_a_tie_is_too_close_to_call(advice):
    tied = db.advise(advice.stream, agents=[db.FINETUNE, db.Window(1), db.JTL])
    assert not tied.decided()
    assert "Too close to call: the data cannot separate Fine-tuning from Window(1)" in words(tied)


def test_the_critical_duration_is_where_the_whole_lives_cross(advice):
    def jtl_wins(steps):
        sgd = {"step_size": advice.duration_step_size, "steps": steps}
        jtl, itl = (db.backtest(advice.stream, a, **sgd).loss.mean() for a in (db.JTL, db.ITL))
        return jtl < itl

    assert jtl_wins(advice.critical_duration)
    assert not jtl_wins(advice.critical_duration + 1)


def test_the_printed_duration_has_each_agent_at_its_own_step():
    advice = db.advise(db.read_stream("bikeshare"), agents=THREE)
    sizes = {each.agent: each.step_size for each in advice.standings["current"]}

    def jtl_wins(steps):
        jtl, itl = (
            db.backtest(advice.stream, agent, step_size=sizes[agent], steps=steps).lifelong_loss
            for agent in (db.JTL, db.ITL)
        )
        return jtl < itl

    last = as_data(advice)["own_steps"]["critical_duration"]
    assert jtl_wins(last)
    assert not jtl_wins(last + 1)
    assert last != advice.critical_duration
    assert f"to {last}." in words(advice)
    assert "duration" not in str(advice)


def test_the_refit_is_ranked_in_the_targets_units_with_like_agents_as_one(advice):
    ranking = advice.ranking("refit")
    assert {str(each.agent) for each in ranking} == {
        *("ITL", "Window(3)", "Decay(0.5)", "Decay(0.8)", "JTL")
    }
    for each in ranking:
        loss = db.refit(advice.stream, each.agent).loss.mean()
        assert each.loss == pytest.approx(loss * advice.stream.scale**2)
    alike = db.advise(advice.stream, agents=[db.FINETUNE, db.ITL])
    assert (alike.best("refit"), alike.decided("refit")) == (db.ITL, False)
    assert re.match(r"(?s)Refit each task\.\n.* all refit on the same rows", alike.headline)


def test_the_short_answer_fits_a_screen_however_much_there_is_to_say(tmp_path, capsys):
    frame = make_frame(dim=12, tasks=8).add_prefix("a rather long name for a column, ")
    frame.iloc[::7, :12], frame.iloc[1, :12] = np.nan, 30
    frame.iloc[0, -2] = np.nan
    frame.to_csv(tmp_path / "rows.csv", index=False)
    agents = ",".join(["itl", "jtl", *(f"decay:0.{n}" for n in range(1, 10))])
    target, by = frame.columns[-2:]
    command = ["advise", str(tmp_path / "rows.csv"), "--target", target, "--by", by, "--agents"]
    command += [agents, "--step-size", "0.0001", "-o", str(tmp_path)]
    assert main(command) == 0
    short = capsys.readouterr().out
    assert len(short.splitlines()) <= 25
    assert short.startswith("Read 639 rows in 8 tasks")
    assert "Left out 1 of 640 rows" in short
    assert short.count("\n\n") == 2
    assert all(part in short for part in ("Warning", "Notes left out", "policies left", "With SGD"))
    assert main([*command, "--all"]) == 0
    everything = " ".join(capsys.readouterr().out.split())
    assert everything.count("Filled") == 12
    assert "a restart knows the mean of the future" in everything


def test_the_headline_says_what_to_do_what_to_expect_and_how_sure():
    action, error, sure = db.advise(db.read_stream("bikeshare"), agents=THREE).headline.split("\n")
    assert re.fullmatch(r"Refit each (\w+) on the last \1 alone\.", action)
    assert error == "Expect an error of 96 in riders; guessing the mean so far gives 140.1."
    assert sure.startswith("Its lead is clear")


def test_an_agent_that_does_not_compete_need_not_be_stable():
    stream = db.read_stream("flights")
    found = db.advise(stream, agents=[db.Decay(0.8), db.JTL], step_size=0.012)
    assert {each.step_size for each in found.standings["next"]} == {0.012}
    assert found.duration_step_size < stream.max_step_size(db.ITL) < 0.012


@pytest.mark.parametrize("runs", [None, 8])
def test_a_target_far_from_zero_keeps_its_digits(advice, runs):
    stream, found = advice.stream, []
    for level in (1e3, 1e8):
        moved = db.Stream(stream.x, stream.y + level, stream.task, stream.held_out)
        found.append(db.advise(moved, agents=THREE, step_size=0.02, steps=3000, runs=runs))
    for score in ("next", "past", "refit"):
        near, far = ({str(e.agent): e.loss for e in each.ranking(score)} for each in found)
        assert far == pytest.approx(near, rel=1e-5)


def test_the_answer_is_in_the_targets_units(advice):
    frame = make_frame()
    scaled = db.advise(read(frame.assign(y=1000 * frame.y - 5)))
    for before, after in zip(advice.standings["next"], scaled.standings["next"], strict=True):
        assert (after.rmse, after.stderr) == pytest.approx((1e3 * before.rmse, 1e6 * before.stderr))
    assert f"overall mean, {frame.y[~advice.stream.held_out].mean():.4g}." in words(advice)


def test_it_says_how_much_a_line_explains_and_what_gives_the_target_away(advice):
    frame, noise = make_frame(), np.random.default_rng(1).normal(0, 40, 400)
    assert 0.5 < advice.fit.pooled < advice.fit.by_task < 1
    assert "Warning" not in words(advice)
    for leaks in ({"copy": frame.y + noise / 20}, {"part": noise, "rest": frame.y - noise}):
        leaky = db.advise(read(frame.assign(**leaks)), agents=THREE, step_size=0.01)
        assert as_data(leaky)["giveaways"] == list(leaks)
        assert "given away by" in words(leaky)
    assert "explains little" in words(db.advise(read(frame.assign(y=noise)), step_size=0.01))


def test_past_the_exact_limit_it_simulates_and_says_so(advice, monkeypatch):
    options = {"agents": THREE, "step_size": 0.03}
    exact = db.advise(advice.stream, **options)
    monkeypatch.setattr("driftbook_tools.advice.advise.SIMULATE_ABOVE", 2)
    simulated = db.advise(read(make_frame()), **options)
    assert "too large to solve exactly. Losses are simulated" in words(simulated)
    for one, other in zip(exact.standings["current"], simulated.standings["current"], strict=True):
        sgd = {"step_size": 0.03, "steps": 40, "runs": simulated.runs}
        error = db.backtest(only(advice.stream, 1), one.agent, **sgd).lifelong_stderr
        assert abs(one.loss - other.loss) < 4 * error * advice.stream.scale**2
    assert abs(math.log2(simulated.critical_duration / exact.critical_duration)) < 2


def test_what_it_cannot_judge_is_refused(advice):
    stream = advice.stream
    with pytest.raises(db.ParameterError, match="held_out"):
        db.advise(db.Stream(stream.x, stream.y, stream.task))
    with pytest.raises(db.ParameterError, match="read_stream"):
        db.advise("data.csv")
    with pytest.raises(db.ParameterError, match="two or more"):
        db.advise(stream, agents=[db.JTL])
    with pytest.raises(db.ParameterError, match=r"at most 10,000,000,000;.* leave runs out"):
        db.advise(stream, runs=32, steps=10**9)
    with pytest.raises(db.UnstableError):
        db.advise(stream, step_size=5)


def test_the_command_keeps_names_as_text_and_replaces_no_file(tmp_path, capsys, advice):
    name = "=1+$\\bad{$ <b>雨\x1b[0m"
    make_frame().rename(columns={"y": name}).to_csv(tmp_path / "$(x).csv")
    folder = tmp_path / "advice"
    folder.mkdir()
    (folder / "advice.csv").write_text("mine")
    words = ["advise", tmp_path / "$(x).csv", "--target", name, "--by", "TASK", "-o", tmp_path]
    assert main([*map(str, words), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["best"], printed["decided"]) == ("finetune", True)
    losses = {db.Agent.parse(agent): loss for agent, loss in printed["loss"].items()}
    assert losses == pytest.approx({each.agent: each.loss for each in advice.standings["current"]})
    assert main(list(map(str, words))) == 0
    assert "\x1b" not in capsys.readouterr().out

    assert (folder / "advice.csv").read_text() == "mine"
    written = {f"advice-2.{suffix}" for suffix in ("csv", "refit.csv", "svg", "pdf", "png")}
    assert {path.name for path in folder.iterdir()} == {"advice.csv", *written}
    rows = list(csv.DictReader((folder / "advice-2.csv").read_text().splitlines()))
    assert {r["agent"]: float(r["loss"]) for r in rows if r["score"] == "current"} == printed[
        "loss"
    ]
    assert len(rows) == 3 * len(losses)
    by_task = pd.read_csv(folder / "advice-2.refit.csv")
    assert dict(by_task.groupby("agent").loss.mean()) == pytest.approx(printed["refit"]["loss"])
    assert set(by_task.task) == {2, 3, 4, 5}


def test_flags_override_the_defaults(tmp_path, capsys):
    flags = "--agents jtl,window:2 --steps 1e2 --batch-size 2 --step-size 0.01 --json"
    assert main(["advise", "cars", "--ignore", "origin", *flags.split(), "-o", str(tmp_path)]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["step_size"] == {"jtl": 0.01, "window:2": 0.01}
    assert (printed["steps"], printed["batch_size"], printed["notes"]) == (100, 2, [])


def test_the_manuals_examples_run(capsys, tmp_path):
    page = (ROOT / "book/manual/your-data.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"(?s)```python\n(.*?)```", page)), {})
    assert "Critical duration" in capsys.readouterr().out
    assert main(["advise", "bikeshare", "-o", str(tmp_path)]) == 0
    assert f"```text\n{capsys.readouterr().out}```" in page
