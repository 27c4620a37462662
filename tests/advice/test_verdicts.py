import re

import numpy as np
import pandas as pd
import pytest

import driftbook as db
from driftbook.questions.scores import SCORES, is_clear, split_held_out
from driftbook.questions.standings import Doubt, rank_refits
from driftbook.streams.refit import Refit
from driftbook_tools import notebooks
from driftbook_tools.advice import columns
from driftbook_tools.cli.advice_numbers import as_data

THREE = [db.ITL, db.FINETUNE, db.JTL]


def drifting(rows=100, tasks=16, drift=1.0, noise=0.5):
    rng, task = np.random.default_rng(0), np.repeat(range(tasks), rows)
    optima = 3 + drift * rng.standard_normal((tasks, 3)).cumsum(axis=0)
    x = rng.standard_normal((len(task), 3))
    y = np.vecdot(x, optima[task]) + noise * rng.standard_normal(len(task))
    return pd.DataFrame(x, columns=["a", "b", "c"]).assign(y=y, task=task)


def advised(frame, agents=THREE, **options):
    return db.advise(db.read_stream(frame, target="y", by="task"), agents=agents, **options)


def said(advice):
    return " ".join(str(advice).split())


def ranked(*losses, baseline=100.0):
    refits = [Refit(each, baseline + 0 * each, None) for each in np.array(losses, dtype=float)]
    return rank_refits(list(zip(THREE, refits, strict=False)))


def test_a_clear_lead_is_beyond_chance_and_a_hundredth_of_the_loss():
    assert is_clear(lead=1, stderr=0.39, loss=100)
    assert not is_clear(lead=1, stderr=0.41, loss=100)
    assert not is_clear(lead=1, stderr=0.0, loss=101)
    assert not is_clear(lead=0, stderr=0, loss=0)


def test_strong_drift_gives_both_kinds_of_verdict_and_no_warning():
    advice = advised(drifting(tasks=60))
    assert (advice.best("refit"), advice.decided("refit")) == (db.ITL, True)
    assert (advice.best(), advice.decided()) == (db.FINETUNE, True)
    assert as_data(advice)["warnings"] == []


def test_on_pure_noise_nothing_beats_guessing_the_mean():
    advice = advised(drifting(rows=20).assign(y=np.random.default_rng(1).normal(size=320)))
    assert {advice.doubt(score) for score in (*SCORES, "refit")} == {Doubt.MEAN}
    assert "Do not refit" in said(advice)


def test_the_baseline_of_each_score_is_that_of_a_model_that_stays_at_the_mean():
    stream = db.read_stream(drifting(), target="y", by="task")
    blocks, still = split_held_out(stream)[1], db.backtest(stream, db.JTL, step_size=1e-15, steps=1)
    np.testing.assert_allclose(blocks.baseline(), blocks.losses(still), rtol=1e-9)


@pytest.mark.parametrize(
    ("rival", "baseline", "doubt"),
    [
        (8 * [1.1], 100, None),
        (8 * [1.005], 100, Doubt.SMALL),
        (8 * [1.1], 1.005, Doubt.MEAN),
        (5 * [1.1], 100, Doubt.FEW),
        (4 * [1.5, 0.7], 100, Doubt.CHANCE),
        ([1, 1, 1, 1, 1000, 1, 1, 1], 100, Doubt.CHANCE),
        ([1, 2, 4, 3, 40, 2, 5, 3, 4, 6, 9, 8], 100, None),
    ],
)
def test_what_stands_in_the_way_of_a_refit(rival, baseline, doubt):
    assert ranked(np.ones(len(rival)), rival, baseline=baseline)[1].doubt is doubt


@pytest.mark.parametrize("likeness", [0, 1])
def test_the_standard_error_over_tasks_is_near_the_spread_over_fresh_tasks(likeness):
    shocks = np.random.default_rng(0).standard_normal((1000, 2, 41))
    draws = np.exp(0.2 * (shocks[..., 1:] + likeness * shocks[..., :-1]))
    found = [ranked(*losses)[1] for losses in draws]
    ratio = np.sqrt(np.mean([e.stderr**2 for e in found]) / np.mean([e.gap**2 for e in found]))
    assert 0.8 < ratio < 1.15  # one lag, at Bartlett's weight, gives √(3/4) where neighbours agree


@pytest.mark.parametrize("value", [45, 999])
def test_an_outlier_that_caps_the_step_size_is_named_and_gives_sgd_no_verdict(value):
    frame = drifting()
    frame.loc[2, "b"] = value
    advice = advised(frame)
    assert advice.doubt() in (Doubt.EDGE, Doubt.MEAN)
    assert "'b'" in as_data(advice)["warnings"][0]
    assert "standard deviations from the rest in 'b'" in said(advice)


def test_an_outlier_in_the_target_gives_no_verdict_and_is_not_met_by_guessing():
    frame = drifting(rows=60, tasks=12, drift=0.3)
    for row in range(400, 420, 4):  # in blocks that train, that tune and that score
        advice = advised(frame.assign(y=frame.y.mask(frame.index == row, 2000)))
        assert not advice.decided() or advice.best() == db.FINETUNE
        assert not advice.decided("refit")
        assert advice.headline.startswith("Check the far-out values")


def test_three_tasks_give_no_standard_error_for_a_refit():
    advice = advised(drifting(tasks=3))
    assert advice.doubt("refit") is Doubt.FEW
    assert set(as_data(advice)["refit"]["stderr"].values()) == {None}
    assert "% ±" not in str(advice)


def test_rounding_does_not_break_a_tie():
    assert ranked(8 * [1], 8 * [1 - 1e-15])[0].agent == db.ITL


def test_the_range_of_a_close_call_is_that_of_the_ratio_of_errors():
    advice = advised(drifting(rows=6, drift=0.3), agents=[db.ITL, db.Decay(0.5)])
    best, rival = advice.ranking("refit")
    ratio, reach = rival.rmse / best.rmse, 2.5 * rival.stderr / rival.gap
    lower, higher = map(float, re.search(r"from (\S+)% lower to (\S+)%", said(advice)).groups())
    expected = ratio ** (1 - reach), ratio ** (1 + reach)
    assert (1 - lower / 100, 1 + higher / 100) == pytest.approx(expected, rel=0.03)


def test_the_chapters_early_leader_is_what_advise_says_on_the_early_tasks():
    cells, names = notebooks.code_cells(notebooks.notebook_of("real-refits"), "real-refits"), {}
    exec("\n".join(cells[:-1]), names)
    for name, stream in names["streams"].items():
        early = stream.task <= (stream.tasks - 1) // 2
        past = db.Stream(*(a[early] for a in (stream.x, stream.y, stream.task, stream.held_out)))
        advice = db.advise(past, step_size=1e-3, steps=1)
        assert advice.best("refit") == names["policies"][names["chosen"][name]]


def test_a_lead_that_fades_when_the_halves_are_swapped_is_not_clear():
    advice = db.advise(db.read_stream("weather"), agents=THREE)
    best, second, third = advice.standings["next"]
    assert (best.agent, round(second.gap / second.stderr, 1)) == (db.ITL, 3.9)
    assert (second.doubt, third.behind, advice.decided("next")) == (Doubt.SWAP, True, False)
    assert "other training rows do not confirm it" in " ".join(advice.details.split())


def test_a_step_size_that_is_unstable_on_the_other_half_gives_no_verdict():
    stream = db.read_stream(drifting(), target="y", by="task")
    x = stream.x.copy()
    x[stream.scoring_rows[0][0], 0] = 25
    advice = db.advise(db.Stream(x, stream.y, stream.task, stream.held_out), step_size=0.1)
    assert advice.doubt() is Doubt.SWAP


def test_the_order_of_a_panel_changes_the_warning_and_not_the_refit():
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product(
        [[f"shop{c}" for c in "abcdefghijklmnop"], range(8), range(12)]
    )
    frame = index.to_frame(index=False, name=["shop", "task", "month"])
    frame["y"] = rng.normal(0, 10, 16).repeat(96) + frame.month + rng.standard_normal(1536)
    by_shop, by_month = advised(frame), advised(frame.sort_values(["task", "month"]))
    assert "whole categories of 'shop'" in said(by_shop)
    assert columns.unseen_categories(by_month.stream) == []
    assert as_data(by_shop)["refit"]["loss"] == pytest.approx(as_data(by_month)["refit"]["loss"])
    assert by_shop.headline == by_month.headline
