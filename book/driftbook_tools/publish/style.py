"""The one look of every figure. The line says what kind of value it is; the colour, of what."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from driftbook.model.agents import FINETUNE, ITL, JTL, Decay, Window

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
INK, GREY = "#222222", "#777777"
BLUE, VERMILION, GREEN = "#0072B2", "#D55E00", "#009E73"
PURPLE, ORANGE, SKY = "#CC79A7", "#E69F00", "#56B4E9"
# For further agents: the rest of that palette, then dark colours far from it.
_SPARE = (PURPLE, ORANGE, SKY, "#332288", "#999933", "#882255", "#8C510A", "#AA4499", "#555555")
_FIXED = ((ITL, VERMILION), (JTL, BLUE), (FINETUNE, GREEN))

WIDTH = 5.5  # inches: the column of a machine-learning paper
PHONE_WIDTH = 3.2  # at which 8-point text is 12 pixels high on a screen 390 pixels wide
WIDTHS = (2.0, 20.0)  # the least and the most
PIXELS_AN_INCH = 127  # of a figure in a notebook
BAND = 2  # standard errors on each side of a simulated mean
TINT = 0.75  # the least of its colour that a map's cell has; paler ones turn to mud in dark mode

LOOKS: dict[str, dict[str, Any]] = {
    "exact": {"linestyle": "-", "linewidth": 1.4, "zorder": 3},
    "printed": {"linestyle": (0, (4, 2)), "linewidth": 1.3, "zorder": 4},
    "simulated": {
        "linestyle": "none",
        "marker": "o",
        "markersize": 3.2,
        "markerfacecolor": "white",
        "markeredgewidth": 0.9,
        "zorder": 5,
    },
    "formula": {"linestyle": (0, (1, 1.5)), "linewidth": 1.4, "zorder": 4},  # not the paper's
}

_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.limits": (-3, 5),
    "axes.formatter.useoffset": False,
    "text.color": INK,
    "text.hinting": "no_hinting",  # so that text is as wide at any resolution as in the layout
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # embedded TrueType, which publishers ask for
    "svg.hashsalt": "driftbook",  # fixed ids, so that files come out byte-identical
}


@contextmanager
def applied() -> Iterator[None]:
    """Draw in the book's style, whatever the reader's is, and then give theirs back."""
    import matplotlib as mpl

    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_SETTINGS)
        yield


def colour_of(agent: object, taken: Collection[str] = ()) -> str:
    """Return the colour that an agent has throughout the book, or the next if that is `taken`."""
    for known, colour in _FIXED:
        if agent == known:
            return colour
    first = 0
    if isinstance(agent, str):  # no agent: the dark colours, which cannot be taken for an agent's
        first = 3
    elif isinstance(agent, Window):
        first = 2 * (agent.weights.length - 2)  # type: ignore[attr-defined]
    elif isinstance(agent, Decay):
        first = round(10 * agent.weights.rate) - 4  # type: ignore[attr-defined]
    choices = [_SPARE[(first + n) % len(_SPARE)] for n in range(len(_SPARE))]
    return min(choices, key=list(taken).count)
