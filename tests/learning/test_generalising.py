"""What keeps a model from learning the noise, and the scores that show it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import linear_model, metrics

import optlearn.optimizers  # noqa: F401
from optlearn.base.seeds import Instance
from optlearn.base.settings import Spec
from optlearn.core.registry import ERRORS, MODELS, OPTIMIZERS
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.learning.datasets.arrays import from_arrays
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.fitting import fit, problem_for
from optlearn.learning.scores import classification_scores, regression_scores
from optlearn.learning.training import train

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 5))
NOISY = X[:, :1] + RNG.normal(size=(200, 1))
RARE = (NOISY[:, 0] > 1.7).astype(int)
AUTO = ERRORS.create("auto")


def solver(iterations=200, on_iteration=None):
    stop = Stop(iterations=iterations, gradient_norm=1e-9)
    return Solver(OPTIMIZERS.create("lbfgs"), stop, on_iteration=on_iteration)


def fitted(rows, name, **settings):
    return fit(rows, MODELS.create(name, **settings), AUTO, solver(), Instance())


def test_early_stopping_keeps_the_weights_that_validate_best():
    rows, seen = Rows(X, NOISY, False), []
    model = MODELS.create("mlp", hidden=16, transfer="tanh", early_stopping=0.25, patience=7)
    watching = solver(on_iteration=lambda objective: seen.append(objective.best.point.copy()))
    outcome = fit(rows, model, AUTO, watching, Instance()).outcome
    inner, held = rows.divide(0.75, Instance().rng("early stopping"))
    errors = problem_for(held, model, AUTO, Instance()).value(seen)
    assert (outcome.stop, len(held)) == ("early_stopping", 50)
    np.testing.assert_array_equal(outcome.point, seen[errors.argmin()])
    assert len(seen) - 1 - errors.argmin() <= 7 < len(seen)
    assert outcome.best == pytest.approx(
        problem_for(inner, model, AUTO, Instance()).value(outcome.point)[0]
    )
    assert outcome.trace[-1, 1] == outcome.best


@pytest.mark.parametrize("guard", [{"early_stopping": True}, {"l2": "auto"}])
def test_a_guarded_network_does_not_learn_the_noise(guard):
    new = np.random.default_rng(1).normal(size=(500, 5))
    truth, rows = Rows(new, new[:, :1], False), Rows(X, NOISY, False)
    plain, guarded = (fitted(rows, "mlp", hidden=16, transfer="tanh", **s) for s in ({}, guard))
    assert truth.score(guarded.predict(truth)) < truth.score(plain.predict(truth)) / 3


@pytest.mark.parametrize("weights", [None, "balanced"])
def test_the_recipe_s_line_is_scikit_learn_s_logistic_regression(weights):
    classes = np.digitize(NOISY[:, 0], [-2, 1])
    rows = Rows(X, np.eye(3)[classes], True)
    ours = fitted(rows, "linear", l2="auto", class_weights=weights or "none").predict(rows)
    theirs = linear_model.LogisticRegression(class_weight=weights, tol=1e-10).fit(X, classes)
    np.testing.assert_allclose(ours, theirs.predict_proba(X), atol=1e-5)


def test_the_automatic_penalty_of_a_regression_follows_the_noise():
    rows = Rows(X, NOISY, False)
    residuals = NOISY - linear_model.LinearRegression().fit(X, NOISY).predict(X)
    ridge = linear_model.Ridge(16 * np.square(residuals).sum() / (200 - 6)).fit(X, NOISY[:, 0])
    ours = fitted(rows, "linear", l2="auto").predict(rows)
    np.testing.assert_allclose(ours[:, 0], ridge.predict(X), atol=1e-6)


def test_an_automatic_variance_only_rescales_the_weights_of_a_wide_rbf():
    rows = Rows(X, NOISY, False)
    automatic = fitted(rows, "rbf", clusters=12, variance="auto")
    wide = MODELS.create("rbf", clusters=12, variance=4 * X.var(axis=0).sum())
    features = problem_for(rows, wide, AUTO, Instance()).sized.features(X).T
    exact = features @ np.linalg.lstsq(features, NOISY, rcond=1e-12)[0]
    np.testing.assert_allclose(automatic.predict(rows), exact, atol=1e-4)


def scored(dataset):
    """A run's outcome, with its test rows' targets and the model's outputs for them."""
    training, test, preparation = dataset.draw(0, Instance())
    outputs = preparation.targets.undo(fitted(training, "linear").predict(test))
    outcome = train(dataset, 0, Spec("linear"), Spec("auto"), solver(), Instance())
    return outcome, *(dataset.targets[rows] for rows in dataset.partition(0, Instance())), outputs


@pytest.mark.parametrize("classes", [RARE, np.digitize(NOISY[:, 0], [-1, 1])])
def test_scores_of_classes(classes):
    outcome, _, truth, outputs = scored(from_arrays(X, classes))
    guess, chances = outputs.argmax(axis=1), outputs if classes.max() > 1 else outputs[:, 1]
    expected = {
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, guess),
        "f1": metrics.f1_score(truth, guess, average="macro"),
        "auc": metrics.roc_auc_score(truth, chances, multi_class="ovr"),
        "baseline_score": np.bincount(truth).max() / len(truth),
        "baseline_balanced_accuracy": 1 / (classes.max() + 1),
    }
    assert {name: outcome.notes[name] for name in expected} == pytest.approx(expected)
    assert (outcome.artifacts["confusion"] == metrics.confusion_matrix(truth, guess)).all()


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.integers(3, 5))
def test_scores_with_ties_and_a_missing_class_are_scikit_learn_s(seed, classes):
    rng = np.random.default_rng(seed)
    truth = np.append([0, 1], rng.integers(classes - 1, size=8))
    targets, outputs = np.eye(classes)[truth], rng.integers(3, size=(10, classes)).astype(float)
    present, guess = np.unique(truth), outputs.argmax(axis=1)
    _, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, guess, labels=present, average="macro", zero_division=0
    )
    auc = metrics.roc_auc_score(targets[:, present], outputs[:, present])
    scores, _ = classification_scores(Rows(X[:10], targets, True), outputs)
    assert scores == pytest.approx({"balanced_accuracy": recall, "f1": f1, "auc": auc})
    values = X[:10, :classes]
    rmse, r2 = metrics.root_mean_squared_error(values, outputs), metrics.r2_score(values, outputs)
    assert regression_scores(values, outputs) == pytest.approx({"rmse": rmse, "r2": r2})


def test_scores_of_values_are_in_the_target_s_units():
    outcome, seen, truth, outputs = scored(from_arrays(X, 1e5 + 3e4 * NOISY))
    expected = {
        "rmse": np.sqrt(np.mean((truth - outputs) ** 2)),
        "r2": 1 - np.mean((truth - outputs) ** 2) / truth.var(),
        "baseline_rmse": np.sqrt(np.mean((truth - seen.mean()) ** 2)),
    }
    assert {name: outcome.notes[name] for name in expected} == pytest.approx(expected)
    assert 2e4 < expected["rmse"] < 4e4
