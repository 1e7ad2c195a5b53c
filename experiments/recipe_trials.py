"""The manual's recipe for a model, and scikit-learn's defaults, on the same prepared folds."""

import re
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from sklearn import linear_model, metrics, neural_network
from sklearn.exceptions import ConvergenceWarning

import optlearn.optimizers  # noqa: F401
from optlearn.base.seeds import Instance
from optlearn.core.registry import ERRORS, MODELS, OPTIMIZERS
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.learning.datasets.dataset import Dataset, Rows
from optlearn.learning.fitting import fit

_GUIDE = (Path(__file__).parent.parent / "docs/guides/model.md").read_text("utf-8")
RECIPE = yaml.safe_load(re.search(r"```yaml\n(.*?)```", _GUIDE, re.DOTALL)[1])
[TABLE] = RECIPE["datasets"]
[NETWORK] = [model for model in RECIPE["models"] if model["name"] == "mlp"]

# From training rows to a function that predicts a class's number or a value for other rows.
Trainer = Callable[[Rows], Callable[[Rows], np.ndarray]]


class Trial(NamedTuple):
    score: float  # mean accuracy, or R²
    seconds: float  # of the processor, to train on one fold


def folds_of(dataset: Dataset) -> list[tuple[Rows, Rows]]:
    return [dataset.draw(fold, Instance())[:2] for fold in range(dataset.folds)]


def trial(trainer: Trainer, folds: Sequence[tuple[Rows, Rows]]) -> Trial:
    trials = []
    for training, test in folds:
        start = time.process_time()
        predict = trainer(training)
        seconds = time.process_time() - start
        score = metrics.accuracy_score if test.is_classification else metrics.r2_score
        trials.append((score(_plain(test, test.targets), predict(test)), seconds))
    return Trial(*np.mean(trials, axis=0).tolist())


def ours(**changes: Any) -> Trainer:
    """The recipe's network, with some settings changed."""
    settings = {key: value for key, value in NETWORK.items() if key not in ("name", "label")}
    model, error = MODELS.create("mlp", **settings | changes), ERRORS.create(*RECIPE["errors"])
    solver = Solver(OPTIMIZERS.create(*RECIPE["optimizers"]), Stop(**RECIPE["stop"]))

    def train(rows: Rows) -> Callable[[Rows], np.ndarray]:
        fitted = fit(rows, model, error, solver, Instance())
        return lambda test: _plain(test, fitted.predict(test))

    return train


def their_line(rows: Rows) -> Callable[[Rows], np.ndarray]:
    kinds = linear_model.LinearRegression, linear_model.LogisticRegression
    return _fitted(kinds[rows.is_classification](), rows)


def their_mlp(rows: Rows) -> Callable[[Rows], np.ndarray]:
    kinds = neural_network.MLPRegressor, neural_network.MLPClassifier
    return _fitted(kinds[rows.is_classification](random_state=0), rows)


def _fitted(estimator: Any, rows: Rows) -> Callable[[Rows], np.ndarray]:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        estimator.fit(rows.inputs, _plain(rows, rows.targets))
    return lambda test: estimator.predict(test.inputs)


def _plain(rows: Rows, outputs: np.ndarray) -> np.ndarray:
    return outputs.argmax(axis=1) if rows.is_classification else outputs[:, 0]
