"""Draws the figure shared-inputs of driftbook, which must be installed."""

# Parameters
seed = 0  # seed of every simulation
data = None  # your own table, one row a sample
target = None  # the column of data to predict
by = None  # the column of data that says the task
every = None  # the period of one task, for dates
dates = None  # how to read 03/04/2020
categorical = None  # columns of data whose numbers are codes

import numpy as np

import driftbook as db
from driftbook_tools.publish import Chapter, Plot, grids, prose, style

book = Chapter(globals())

shipped = ("bikeshare", "weather", "flights", "cars", "economy")
yours = book.parameters.stream
is_yours = yours is not None and yours.is_solvable
stream = yours if is_yours else db.read_stream("bikeshare")
called = book.stream_name if is_yours else "Bikeshare"


def sgd(stream):
    """A step size that is well inside the stable range, and a batch size."""
    edge = stream.max_step_size(db.FINETUNE, batch_size=4)
    return {"step_size": min(0.02, edge / 4), "batch_size": 4}

# Least squares on a stream: `fits` gives each task's weights, and `losses` scores them.
def fits(stream, agent, rows):
    """Return the least-squares weights for what the agent replays on each task."""
    x, y = stream.x, stream.y
    inputs = np.array([x[each].T @ x[each] / len(each) for each in rows])
    pulls = np.array([y[each] @ x[each] / len(each) for each in rows])
    replay = agent.replay_matrix(stream.tasks)
    inverses = np.linalg.pinv(np.tensordot(replay, inputs, 1), 1e-10)
    return np.vecdot(inverses, (replay @ pulls)[:, None])


def losses(stream, weights, rows):
    """Return each task's loss on its rows, at its weights."""
    pairs = zip(weights, rows, strict=True)
    residuals = (stream.x[each] @ w - stream.y[each] for w, each in pairs)
    return np.array([np.mean(each**2) / 2 for each in residuals])

# The three models: `real`, `gaussian`, and `shared` with the tasks' `own` fits.
real = db.Stream(stream.x, stream.y, stream.task)
rows = real.training_rows
own, joint = (fits(real, a, rows).round(10) for a in (db.ITL, db.JTL))
pooled = np.mean([real.x[r].T @ real.x[r] / len(r) for r in rows], axis=0)
shared = db.Setting(
    input_cov=pooled + 1e-9 * np.eye(real.dim),  # columns may be collinear
    noise_std=np.sqrt(2 * losses(real, own, rows).mean()),
    tasks=real.tasks,
)

# Orthonormal Gaussian columns, times the R of a task's rows, have its second moments.
normal = np.random.default_rng(book.seed).normal(size=(1000, real.dim + 1))
normal = np.linalg.qr(normal).Q * np.sqrt(1000)
roots = [np.linalg.qr(np.c_[real.x[r], real.y[r]]).R / np.sqrt(len(r)) for r in rows]
u = np.vstack([normal[:, : len(root)] @ root for root in roots])
gaussian = db.Stream(u[:, :-1], u[:, -1], np.arange(real.tasks).repeat(1000))

durations, transfer, winning = grids.whole_numbers(1, 10**4, 40), {}, {}
for model, source, given in (
    ("real rows", real, None),
    ("Gaussian, each task's Σx", gaussian, None),
    ("Gaussian, one Σx", shared, own),
):
    options = {"optima": given, "lifelong": True, **sgd(stream)}
    itl = db.error_by_duration(source, db.ITL, durations, **options)
    jtl = db.error_by_duration(source, db.JTL, durations, **options)
    transfer[model] = itl - jtl
    winning[model] = db.winning_durations(source, **options)

true_bias = losses(real, joint, rows) - losses(real, own, rows)
shared_bias = db.expected(shared.replace(**sgd(stream)), db.JTL, optima=own).bias

plot = Plot(panels=2)
left, right = plot.panels
looks = (style.INK, 3), (style.SKY, 1.4), (style.ORANGE, 1.4)  # the second may cover the first
for (model, gap), (colour, width) in zip(transfer.items(), looks, strict=True):
    left.exact(durations, gap, model, colour, legend=model, lw=width)
left.zero()
left.label("task duration N", "Transfer Efficiency, whole life", "What replay gains", log="x")
numbers = np.arange(1, real.tasks + 1)
right.exact(numbers, true_bias, "real rows", style.INK, legend="")
right.exact(numbers, shared_bias, "Gaussian, one Σx", style.ORANGE, legend="")
right.label("task", "JTL's bias", "What it loses for good")
on_real, on_gaussian, on_shared = map(prose.durations, winning.values())
book.show(
    plot,
    "shared-inputs",
    title=f"Three models of {called}",
    caption=f"""(a) On the real rows JTL beats ITL {on_real}. On Gaussian rows with each task's own
    second moments it does so {on_gaussian}; on the tasks' fits under one Σx, {on_shared}. (b) The
    loss of JTL's target above that of the task's own fit. Sharing Σx
    {prose.change(true_bias.mean(), shared_bias.mean())}, on average over tasks. All values are
    exact.""",
    alt="""Two panels: the Transfer Efficiency against the task duration under three models, and
    JTL's bias on each task under two.""",
    sweeps=["steps"],
    fixed={"stream": called, **sgd(stream)},
    reads="data" if is_yours else None,
)

# Drop `.plot` and name a folder, to get the record, CSV and BibTeX too.
book.figures["shared-inputs"].plot.save("shared-inputs-redrawn.pdf")
