"""Draw a stream from the model: tasks that have only so many rows."""

import numpy as np

from driftbook.model.drift import square_root
from driftbook.model.setting import Setting, require_setting
from driftbook.model.validation import count, invalid
from driftbook.simulation.runs import sample_optima
from driftbook.streams.stream import Stream

MAX_NUMBERS = 5 * 10**7  # 400 MB, and a few times that while the stream is made


def sample_stream(setting: Setting, rows: int, seed: int = 0) -> Stream:
    """Return a `Stream` of `rows` rows a task, drawn as in the model, with no intercept.

    Its optima are ``sample_optima(setting, seed=seed)[0]``. `refit` uses all of a task's rows.
    For SGD every second one is held out, so a task needs two. The stream may hold 50 million
    numbers at most.
    """
    tasks, dim, rows = require_setting(setting).tasks, setting.dim, count("rows", rows)
    if rows < 2:
        raise invalid("rows", rows, "at least 2 in a stream, which holds half of them out")
    if (size := tasks * rows * (dim + 1)) > MAX_NUMBERS:
        raise invalid("tasks × rows × (dim + 1)", size, f"at most {MAX_NUMBERS:,} for a stream")
    optima = sample_optima(setting, seed=seed)[0]
    # No simulation has a key of three numbers, so the rows are independent of the optima.
    rng = np.random.default_rng(np.random.SeedSequence(int(seed), spawn_key=(0, 0, 0)))
    x = rng.standard_normal((tasks * rows, dim)) @ square_root(setting.matrix("input_cov"))
    y = np.vecdot(x.reshape(tasks, rows, dim), optima[:, None]).ravel()
    y += setting.noise_std * rng.standard_normal(len(y))
    task, row = np.divmod(np.arange(len(y)), rows)
    return Stream(x, y, task + 1, held_out=row % 2 == 1)
