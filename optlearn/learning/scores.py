"""How well a fitted model predicts its test rows, beside a guess that ignores the attributes."""

import numpy as np

from optlearn.base import clock
from optlearn.base.arrays import Array, IntArray
from optlearn.learning.datasets.dataset import Rows


def baseline_outputs(training: Rows, test: Rows) -> Array:
    """Always the training rows' commonest class, or their mean."""
    return np.broadcast_to(training.targets.mean(axis=0), test.targets.shape)


def classification_scores(test: Rows, outputs: Array) -> tuple[dict[str, float], IntArray]:
    """Means over the classes that the test rows have, and the confusion matrix."""
    with clock.stopped():
        from sklearn import config_context, metrics

    truth, guess, classes = test.targets.argmax(axis=1), outputs.argmax(axis=1), test.outputs
    present = np.unique(truth)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        _, recall, f1, _ = metrics.precision_recall_fscore_support(
            truth, guess, labels=present, average="macro", zero_division=0
        )
        scores = {"balanced_accuracy": float(recall), "f1": float(f1)}
        if len(present) > 1 and classes == 2:
            scores["auc"] = float(metrics.roc_auc_score(truth, outputs[:, 1] - outputs[:, 0]))
        elif len(present) > 1:
            each_against_the_rest = test.targets[:, present], outputs[:, present]
            scores["auc"] = float(metrics.roc_auc_score(*each_against_the_rest))
    confusion = np.bincount(truth * classes + guess, minlength=classes**2)
    return scores, confusion.reshape(classes, classes)


def regression_scores(truth: Array, guess: Array) -> dict[str, float]:
    """Of values in the target's own units."""
    with clock.stopped():
        from sklearn import metrics

    scores = {"rmse": float(metrics.root_mean_squared_error(truth, guess))}
    if np.ptp(truth, axis=0).all():  # equal targets have no variance to explain
        scores["r2"] = float(metrics.r2_score(truth, guess))
    return scores
