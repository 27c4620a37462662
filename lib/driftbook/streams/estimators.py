"""Fit a model of the user's own, as the loop that they would write by hand does."""

import copy
import inspect
from typing import Any

import numpy as np

from driftbook.model.validation import Array, ParameterError, finite_array, invalid
from driftbook.streams.stream import Stream


class NoWeightsError(ParameterError):
    """A policy weighs tasks unequally, and the estimator takes no weights."""


def weights_keyword(estimator: Any) -> str | None:
    """Return the keyword by which the estimator's ``fit`` takes weights, if it does."""
    parameters = inspect.signature(estimator.fit).parameters
    if "sample_weight" in parameters:
        return "sample_weight"
    if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return None
    if hasattr(estimator, "named_steps"):  # a Pipeline
        name, last = estimator.steps[-1]
        return (keyword := weights_keyword(last)) and f"{name}__{keyword}"
    # A search or a transformed target hands its keywords on.
    inner = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
    return "sample_weight" if inner is None else weights_keyword(inner)


def is_even(weights: Array) -> bool:
    """Return whether all the weights that are not zero are equal."""
    return bool(weights[weights > 0].min() >= (1 - 1e-12) * weights.max())


def _unfitted(estimator: Any) -> Any:
    """Return a copy that has seen no rows; with ``warm_start``, a deep copy would leak them."""
    if not hasattr(estimator, "get_params"):
        return copy.deepcopy(estimator)
    try:
        from sklearn.base import clone  # type: ignore[import-untyped]
    except ImportError:
        return type(estimator)(**copy.deepcopy(estimator.get_params()))
    return clone(estimator)


def _predictions(model: Any, x: Array, y: Array, ahead: Array, weights: dict[str, Array]) -> Any:
    """Fit, and predict; a classifier gives the mean of the two classes under its probabilities."""
    if hasattr(model, "predict_proba") and not np.ptp(y):  # most refuse to fit one class
        return np.full(len(ahead), y[0])
    model.fit(x, y, **weights)
    if not (hasattr(model, "predict_proba") or hasattr(model, "classes_")):
        return model.predict(ahead)
    if len(classes := np.unique(y)) > 2 or not hasattr(model, "predict_proba"):
        raise ValueError(
            "a classifier is scored on its probability, so it needs predict_proba and a target "
            "of two classes"
        )
    return model.predict_proba(ahead) @ classes


def next_loss(stream: Stream, estimator: Any, on_tasks: Array, k: int) -> float:
    """Return the loss on task k + 1 of a fresh copy, fitted with these weights on the tasks."""
    by_row = (on_tasks / np.bincount(stream.task))[stream.task]
    past, ahead, weights = by_row > 0, stream.task == k + 1, {}
    if (keyword := weights_keyword(estimator)) and not is_even(by_row):
        weights[keyword] = by_row[past] / by_row[past].mean()
    x, y = stream.raw_x, stream.raw_y
    try:
        guesses = _predictions(_unfitted(estimator), x[past], y[past], x[ahead], weights)
    except (TypeError, ValueError) as error:
        raise ParameterError(
            f"the estimator failed on task {stream.labels[k + 1]}, given {past.sum():,} earlier "
            f"rows to fit: {error}"
        ) from error
    name, allowed = "the estimator's predictions", "one number for each row"
    guesses = finite_array(name, guesses, allowed).ravel()
    if len(guesses) != ahead.sum():
        raise invalid(name, guesses, allowed)
    return float(np.mean(((guesses - y[ahead]) / stream.scale) ** 2) / 2)
