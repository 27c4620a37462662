import numpy as np
import pytest

import driftbook as db
from driftbook.questions.scores import Blocks, split_held_out
from driftbook.streams.blocks import tuning_and_scoring_blocks


def test_the_standard_error_is_the_spread_over_fresh_blocks():
    rng, task = np.random.default_rng(0), np.repeat(range(3), 40)
    stream = db.Stream(np.ones((120, 1)), np.ones(120), task)
    blocks = Blocks(stream, [np.split(rows, 4) for rows in stream.scoring_rows])
    draws = 50 * blocks.task + (1 + blocks.task) * rng.standard_normal((2000, 12))
    variances = np.array([blocks.stderr(values) ** 2 for values in draws])
    assert abs(variances.mean() - (1 + 4 + 9) / 4) < 4 * variances.std() / np.sqrt(2000)


def test_the_blocks_add_up_to_a_backtest_that_is_scored_on_them_alone():
    stream, sgd = db.read_stream("cars"), {"step_size": 0.01, "steps": 40}
    kept, blocks = ~stream.held_out, split_held_out(stream)[1]
    for k in range(stream.tasks):
        kept[np.concatenate(tuning_and_scoring_blocks(stream, k)[1])] = True
    alone = db.Stream(stream.x[kept], stream.y[kept], stream.task[kept], stream.held_out[kept])
    loss = blocks.losses(db.backtest(stream, db.JTL, **sgd)) @ blocks.share
    assert loss == pytest.approx(db.backtest(alone, db.JTL, **sgd).lifelong_loss)
