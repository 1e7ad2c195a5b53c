"""What a run reports of a fitted model: its scores on the test rows, beside a guess that ignores
the attributes, and its answers on a grid, for a picture of its boundary."""

from typing import Any

import numpy as np

from optlearn.base import clock
from optlearn.base.arrays import Array, IntArray
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.datasets.preparation import Preparation
from optlearn.learning.datasets.schema import Schema
from optlearn.learning.models.kinds import Prediction

_GRID, _MOST_ROWS, _MOST_CLASSES = 200, 500, 16
_MARGIN = 0.15  # of the rows' range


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


def regions(
    prediction: Prediction, rows: Rows, preparation: Preparation, schema: Schema
) -> dict[str, Any]:
    """Artifacts in the attributes' own units. None unless there are just two, both numbers."""
    low, high = rows.inputs.min(axis=0), rows.inputs.max(axis=0)
    is_plane = rows.attributes == len(schema.attributes) == 2 and (low < high).all()
    if not (is_plane and rows.is_classification and rows.outputs <= _MOST_CLASSES):
        return {}
    ends = np.array([low - _MARGIN * (high - low), high + _MARGIN * (high - low)])
    grid = np.stack(np.meshgrid(*np.linspace(ends[0], ends[1], _GRID).T), axis=-1)
    classes = np.argmax(prediction.outputs(grid.reshape(-1, 2)), axis=1)
    shown = rows[np.unique(np.linspace(0, len(rows) - 1, _MOST_ROWS).astype(int))]
    places = preparation.inputs.undo(shown.inputs)
    return {
        "regions": classes.reshape(_GRID, _GRID).astype(np.uint8),
        "region_box": preparation.inputs.undo(ends).T,
        "region_rows": np.column_stack([places, shown.targets.argmax(axis=1)]),
        "region_names": {
            "attributes": [each.name for each in schema.attributes],
            "classes": list(map(str, schema.classes)),
        },
    }
