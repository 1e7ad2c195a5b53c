"""A classifier's answers on a grid over two attributes, for a picture of its boundary."""

from typing import Any

import numpy as np

from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.datasets.preparation import Preparation
from optlearn.learning.datasets.schema import Schema
from optlearn.learning.models.kinds import Prediction

_GRID, _MOST_ROWS, _MOST_CLASSES = 200, 500, 16
_MARGIN = 0.15  # of the rows' range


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
