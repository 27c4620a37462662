import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import BayesianRidge, LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import driftbook as db

BY_AGE = {
    db.ITL: lambda age: age == 0,
    db.Window(2): lambda age: age < 2,
    db.Decay(0.5): lambda age: 0.5**age,
    db.JTL: lambda age: age >= 0,
}


def table(sizes=(30, 18, 41, 24)):
    """Counts, zeros among them, that depend on features in unlike units."""
    rng, task = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    a, b = rng.standard_normal((2, len(task)))
    y = rng.poisson(np.exp(0.5 + 0.2 * task * a - 0.5 * b))
    return pd.DataFrame({"a": 3 + a, "b": 7 * b, "y": y, "task": task})


def by_hand(frame, agent, make, keyword="sample_weight", predict=lambda model, x: model.predict(x)):
    losses = []
    for k in range(1, frame.task.max() + 1):
        past, ahead = frame[frame.task < k], frame[frame.task == k]
        weights = BY_AGE[agent](k - 1 - past.task) / past.groupby("task").y.transform("size")
        past, weights = past[weights > 0], weights[weights > 0].to_numpy()
        given = {keyword: weights / weights.mean()} if keyword and np.ptp(weights) else {}
        model = make().fit(past[["a", "b"]].to_numpy(), past.y.to_numpy(), **given)
        losses.append(np.mean((predict(model, ahead[["a", "b"]].to_numpy()) - ahead.y) ** 2) / 2)
    return losses


def by_refit(frame, agent, estimator):
    stream = db.read_stream(frame, target="y", by="task")
    return db.refit(stream, agent, estimator=estimator).loss * stream.scale**2


def xgboost():
    return pytest.importorskip("xgboost").XGBRegressor(n_estimators=5, n_jobs=1)


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def logged(model):
    return TransformedTargetRegressor(model, func=np.log1p, inverse_func=np.expm1)


@pytest.mark.parametrize(
    ("make", "keyword"),
    [
        (BayesianRidge, "sample_weight"),
        (Ridge, "sample_weight"),
        (SVR, "sample_weight"),
        (PoissonRegressor, "sample_weight"),
        (xgboost, "sample_weight"),
        (lambda: scaled(Ridge()), "ridge__sample_weight"),
        (lambda: logged(scaled(Ridge())), "ridge__sample_weight"),
        (lambda: GridSearchCV(Ridge(), {"alpha": [1, 30]}, cv=2), "sample_weight"),
    ],
)
def test_it_equals_the_loop_by_hand(make, keyword):
    for agent in BY_AGE:
        expected = by_hand(table(), agent, make, keyword)
        np.testing.assert_allclose(by_refit(table(), agent, make()), expected, rtol=1e-8)


@pytest.mark.parametrize("wrap", [lambda model: model, scaled, logged])
def test_a_model_without_weights_gets_plain_rows_and_cannot_decay(wrap):
    def make():
        return wrap(KNeighborsRegressor())

    for agent in (db.ITL, db.Window(2), db.JTL):
        expected = by_hand(table(), agent, make, keyword=None)
        np.testing.assert_allclose(by_refit(table(), agent, make()), expected, rtol=1e-8)
    with pytest.raises(db.ParameterError, match=r"Decay\(0.5\) weighs .* no sample_weight"):
        by_refit(table(), db.Decay(0.5), make())


def test_what_a_model_has_already_seen_does_not_leak():
    def make():
        return GradientBoostingRegressor(n_estimators=5, warm_start=True, random_state=0)

    frame = table()
    fitted = make().fit(frame[["a", "b"]].to_numpy(), frame.y)
    expected = by_hand(frame, db.JTL, make)
    np.testing.assert_allclose(by_refit(frame, db.JTL, fitted), expected, rtol=1e-8)


class Mean:
    """The mean of all that it was ever given, with a record of the weights."""

    def __init__(self, record):
        self.record, self.seen = record, []

    def get_params(self, deep=True):
        return {"record": self.record}

    def fit(self, x, y, sample_weight=None):
        self.record(sample_weight)
        self.seen += list(y)

    def predict(self, x):
        return np.full(len(x), np.mean(self.seen))


def test_equal_weights_are_not_passed_and_scikit_learn_is_not_needed(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    weights, stream = [], db.read_stream(table(sizes=[9] * 4), target="y", by="task")
    model = Mean(weights.append)
    model.seen = [1000]
    found = db.refit(stream, db.JTL, estimator=model)
    assert weights == [None] * 3
    np.testing.assert_allclose(found.loss, found.baseline)


@pytest.mark.parametrize("classes", [(0, 1), (2, 5)])
def test_a_classifier_is_scored_on_its_probability(classes):
    def mean(model, x):
        return classes[0] + np.ptp(classes) * model.predict_proba(x)[:, 1]

    frame = table().assign(y=lambda rows: np.take(classes, rows.y > 1))
    for agent in BY_AGE:
        expected = by_hand(frame, agent, LogisticRegression, predict=mean)
        np.testing.assert_allclose(by_refit(frame, agent, LogisticRegression()), expected, 1e-8)


def test_a_classifier_that_has_seen_one_class_predicts_it():
    frame = table().assign(y=lambda rows: 1 * ((rows.y > 1) & (rows.task > 0)))
    loss = by_refit(frame, db.ITL, LogisticRegression())
    assert loss[0] == pytest.approx(frame.y[frame.task == 1].mean() / 2)


@pytest.mark.parametrize(
    ("estimator", "most", "cause"),
    [
        (SVC(), 1, "needs predict_proba"),
        (scaled(LogisticRegression()), 2, "two classes"),
        (KNeighborsRegressor(20), 9, "on task 2, given 18 earlier rows to fit: .*n_neighbors"),
    ],
)
def test_what_cannot_be_scored_is_refused(estimator, most, cause):
    with pytest.raises(db.ParameterError, match=cause):
        by_refit(table().assign(y=lambda rows: rows.y.clip(0, most)), db.ITL, estimator)
