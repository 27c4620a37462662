"""Draw advice, and write it beside the reader's own files."""

import warnings
from pathlib import Path

import numpy as np

from driftbook_tools.advice.advise import Advice
from driftbook_tools.advice.report import target_name
from driftbook_tools.citing.figure_files import write_beside
from driftbook_tools.cli.advice_numbers import as_csv
from driftbook_tools.publish import Plot, style
from driftbook_tools.publish.plots import FORMATS


def draw(advice: Advice) -> Plot:
    """Return each policy's error on each next task, and how it has fared up to then."""
    plot, numbers = Plot(2, height=3, width=6.5), np.arange(2, advice.stream.tasks + 1)
    left, right = plot.panels
    best = next(found for agent, found in advice.refits if agent is advice.best("refit"))
    least = best.loss.cumsum()
    for agent, found in advice.refits:
        left.exact(numbers, np.sqrt(2 * found.loss), agent, legend=agent.name)
        so_far = np.sqrt(found.loss.cumsum() / np.where(least > 0, least, np.nan))
        right.exact(numbers, 100 * (so_far - 1), agent, legend="")
    guess = "guessing the mean so far"
    left.formula(numbers, np.sqrt(2 * best.baseline), guess, style.GREY)
    task = f"{getattr(advice.stream, 'period', 'task')} that is predicted"
    left.label(task, f"RMS error in {target_name(advice)}", "Error on each", log="y")
    right.label(task, f"% above {advice.best('refit')}", "Error so far, beside the best")
    return plot


def write(advice: Advice, folder: Path) -> list[Path]:
    """Write advice.svg, .pdf, .png, .csv and .refit.csv, under a name that replaces no file."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # in the target's name
        plot = draw(advice)
        images = {suffix: plot.image(suffix) for suffix in FORMATS}
    return write_beside(folder, "advice", images | as_csv(advice))
