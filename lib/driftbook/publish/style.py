"""The one look of every figure. The line says what kind of value it is; the colour, of what."""

from typing import Any

import matplotlib as mpl

from driftbook.agents import FINETUNE, ITL, JTL, Agent, Decay

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
INK, GREY = "#222222", "#777777"
BLUE, VERMILION, GREEN = "#0072B2", "#D55E00", "#009E73"
PURPLE, ORANGE, SKY = "#CC79A7", "#E69F00", "#56B4E9"

WIDTH = 5.5  # inches: the column of a machine-learning paper
BAND = 2  # standard errors on each side of a simulated mean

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
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # embedded TrueType, which publishers ask for
    "svg.hashsalt": "driftbook",  # fixed ids, so that files come out byte-identical
}


def use_style() -> None:
    """Replace whatever the reader's matplotlibrc says with the book's style."""
    mpl.rcdefaults()
    mpl.rcParams.update(_SETTINGS)


def colour_of(agent: Agent) -> str:
    """Return the colour that an agent has throughout the book."""
    fixed = {ITL.name: VERMILION, JTL.name: BLUE, FINETUNE.name: GREEN}
    return fixed.get(agent.name, ORANGE if isinstance(agent, Decay) else PURPLE)
