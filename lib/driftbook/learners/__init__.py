"""Ready-made learners. They use only the interface of `Learner`, as one of your own would."""

from driftbook.learners.kalman import Kalman
from driftbook.learners.memories import EWC, Anchor, ReplayBuffer, ShrinkAndPerturb
from driftbook.learners.optimisers import SGD, Adam, DecayingStep, Momentum, WeightAverage, gradient
from driftbook.learners.predictive import Predictive

__all__ = [
    "EWC", "SGD", "Adam", "Anchor", "DecayingStep", "Kalman", "Momentum", "Predictive",
    "ReplayBuffer", "ShrinkAndPerturb", "WeightAverage", "gradient",
]  # fmt: skip
