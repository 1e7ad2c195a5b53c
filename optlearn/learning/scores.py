"""What a run reports of a fitted model: its scores on the test rows, beside a guess that ignores
the attributes, and its answers on a grid, for a picture of its boundary."""

from typing import Any

import numpy as np

from optlearn.base.arrays import Array, IntArray, Mask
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
    truth, guess, classes = test.targets.argmax(axis=1), outputs.argmax(axis=1), test.outputs
    confusion = np.bincount(truth * classes + guess, minlength=classes**2).reshape(classes, classes)
    present = np.unique(truth)
    right, actual, guessed = (
        each[present] for each in (confusion.diagonal(), confusion.sum(1), confusion.sum(0))
    )
    scores = {
        "balanced_accuracy": float(np.mean(right / actual)),
        "f1": float(np.mean(2 * right / (actual + guessed))),
    }
    if len(present) > 1 and classes == 2:
        scores["auc"] = _auc(truth == 1, outputs[:, 1] - outputs[:, 0])
    elif len(present) > 1:
        scores["auc"] = float(np.mean([_auc(truth == each, outputs[:, each]) for each in present]))
    return scores, confusion


def _auc(is_member: Mask, scores: Array) -> float:
    """The chance that a member scores above another row, with ties as halves."""
    members, others = scores[is_member], np.sort(scores[~is_member])
    twice_below = others.searchsorted(members, "left") + others.searchsorted(members, "right")
    return float(twice_below.mean() / (2 * len(others)))


def regression_scores(truth: Array, guess: Array) -> dict[str, float]:
    """Of values in the target's own units, as means over the targets."""
    errors = np.square(guess - truth).mean(axis=0)
    scores = {"rmse": float(np.sqrt(errors).mean())}
    if np.ptp(truth, axis=0).all():  # equal targets have no variance to explain
        scores["r2"] = float(np.mean(1 - errors / truth.var(axis=0)))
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
