"""`l2: auto`: a penalty that shrinks with more rows, and grows with the noise in the target.

Both forms are those of a normal prior on the weights, for standardised rows.
experiments/study_recipe.py compares these constants with others.
"""

from typing import Any

import numpy as np

from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.errors import CrossEntropy

_FOR_CROSS_ENTROPY = 0.5
_PER_UNEXPLAINED_VARIANCE = 16.0


def usual_l2(rows: Rows, error: Any) -> float:
    if isinstance(error, CrossEntropy):
        return _FOR_CROSS_ENTROPY / len(rows)
    return _PER_UNEXPLAINED_VARIANCE * _unexplained_variance(rows) / rows.targets.size


def _unexplained_variance(rows: Rows) -> float:
    """What a least-squares line leaves. If it could fit any targets, all of their variance."""
    design = np.column_stack([rows.inputs, np.ones(len(rows))])
    weights, _, rank, _ = np.linalg.lstsq(design, rows.targets)
    if rank >= len(rows):
        return float(rows.targets.var(axis=0).mean())
    residuals = design @ weights - rows.targets
    return float(np.square(residuals).mean() * len(rows) / (len(rows) - rank))
