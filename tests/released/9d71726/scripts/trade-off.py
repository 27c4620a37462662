"""Draws the figure trade-off of driftbook, which must be installed."""

# Parameters
dim = None  # dimension; if unset, a covariance's or the optima's, or 5
input_cov = 1.0  # covariance of the inputs
drift_cov = 1.0  # covariance of one step of the optimum
prior_cov = 0.25  # covariance of the starting point
noise_std = 1.0  # standard deviation of the label noise
step_size = 0.05  # step size of SGD
batch_size = 4  # samples in one step
steps = 20  # steps in one task
tasks = 10  # number of tasks
gradient = "sampled"  # gradient model
drift = "walk"  # how the optimum moves
runs = 40000  # simulated runs behind each check
seed = 0  # seed of every simulation
agents = ["itl", "jtl", "finetune"]  # who is compared in one figure

import numpy as np

import driftbook as db
from driftbook_tools.publish import Chapter, Plot, grids, prose, style

book = Chapter(globals())
setting = book.setting

windows = grids.evenly(1, setting.tasks, 20)
rates = np.union1d(np.linspace(0, 1, 21), 1 - 0.5 / windows)

by_window = db.sweep(setting, agents=[db.Window(n) for n in windows])
by_rate = db.sweep(setting, agents=[db.Decay(r) for r in rates])

ends = {a: db.expected(setting, a) for a in (db.FINETUNE, db.JTL, db.ITL)}
now, past = by_window["error"], by_window["past_error"]

probes = windows[grids.evenly(0, len(windows) - 1, 5)]
simulated = db.simulate_together(setting, list(map(db.Window, probes)), book.figure_runs, book.seed)
plot = Plot(dots=not db.measure.has_heavy_tails(setting))
(panel,) = plot.panels
panel.exact(now, past, "Window", style.PURPLE)
panel.name_points("window length n", windows)
panel.exact(by_rate["error"], by_rate["past_error"], "Decay", style.ORANGE)
panel.name_points("decay rate r", rates)
for (learner, exact), marker in zip(ends.items(), "^Ds", strict=True):
    point = exact.error[-1], exact.past_error[-1]
    panel.points(*point, learner.name, plot.colour(learner), marker=marker, ms=7)
errors = [each.mean[-1] for each in simulated]
panel.simulated(errors, [each.past_error[:, -1] for each in simulated], "Window", style.PURPLE)
panel.name_points("window length n", probes)
panel.label("error on the last task", "past error: loss on all tasks")
book.show(
    plot,
    "trade-off",
    title="The present against the past",
    caption="""Each curve follows a growing memory, from fine-tuning to JTL. Lower and further left
    is better.""",
    alt="""Past error against current error, as curves that join fine-tuning to JTL, with ITL as a
    point.""",
)

# Drop `.plot` and name a folder, to get the record, CSV and BibTeX too.
book.figures["trade-off"].plot.save("trade-off-redrawn.pdf")
