"""The claim that no learner beats the Kalman filter."""

import numpy as np

from driftbook.model.agents import FINETUNE, ITL, JTL, Agent, Decay, Window
from driftbook.model.drift import MeanReverting
from driftbook.model.setting import Setting
from driftbook.sweeps import sweep
from driftbook_tools.claims.model import Quantity, Verdict, claim, on_the_walk, stabilised
from driftbook_tools.measure.in_numpy import kalman_filter
from driftbook_tools.words import listed


def _brief(setting: Setting) -> Setting:
    """Return the setting cut down to size, with gradients, drift and noise that suit the filter."""
    if not isinstance(setting.drift, MeanReverting):
        setting = on_the_walk(setting)
    if setting.dim > 8:
        setting = setting.isotropic().replace(dim=8)
    most = {"tasks": 3, "steps": 20, "batch_size": 4}
    sizes = {name: min(getattr(setting, name), size) for name, size in most.items()}
    # Without noise the filter is soon exact, and what is left of its slope is rounding.
    least = 0.03 * np.sqrt(setting.spectrum.curvature.sum() * setting.spectrum.drift.sum())
    noise = max(setting.noise_std, float(f"{least:.1g}"))
    return stabilised(setting.replace(gradient="sampled", noise_std=noise, **sizes), 0.25)


def _above_the_floor(*agents: Agent) -> Quantity:
    """Return the one-sided check that none of the agents beats the filter, at any step tried."""

    def lowest(setting: Setting) -> float:
        steps = setting.max_step_size * np.geomspace(1e-3, 0.9, 24)
        return float(sweep(setting, {"step_size": steps}, agents)["error"].min())

    label = f"lowest error among {listed(agents)}, over a range of step sizes"
    return Quantity(label, lowest, lambda runs: kalman_filter(runs)["error"], sample_is_floor=True)


CLAIMS = [
    claim(
        "kalman-floor",
        "the Kalman floor",
        "No learner that is fed the current task, whatever it keeps of earlier ones, has a lower "
        "expected error than the Kalman filter.",
        _above_the_floor(FINETUNE, ITL),
        _above_the_floor(Window(2), Decay(0.2), JTL),
        Quantity(
            "slope of the filter's loss along its own steps, which is 0 if none should be longer "
            "or shorter",
            lambda _: 0,
            lambda runs: kalman_filter(runs)["slope"],
        ),
        chapter="methods",
        verdict=Verdict.BOUND,
        remark=(
            "The filter must be told the true drift and noise. We check it on the walk and under "
            "mean reversion. Agents that replay fresh samples are outside the proof, and are only "
            "checked."
        ),
        adapt=_brief,
        in_paper=False,
    )
]
