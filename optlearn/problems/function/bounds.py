"""Bounds as users give them: pairs or scipy's `Bounds`, with fixed variables and open sides."""

import reprlib
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError


def read_walls(bounds: Any, start: Any = None) -> Array:
    """Two rows, the lows and the highs. An open side is infinite."""
    try:
        if hasattr(bounds, "lb") and hasattr(bounds, "ub"):
            # scipy lets one pair stand for every variable of the start.
            like_start = np.empty(np.size(start) if np.size(bounds.lb) == 1 else 1)
            bounds = zip(*np.broadcast_arrays(bounds.lb, bounds.ub, like_start)[:2], strict=True)
        pairs = [
            (-np.inf if low is None else low, np.inf if high is None else high)
            for low, high in bounds
        ]
        walls = np.array(pairs, dtype=float).T.copy()
    except (TypeError, ValueError):
        walls = np.empty(0)
    if walls.ndim != 2:
        raise InputError(
            "bounds must be one (low, high) pair for each coordinate, or scipy's Bounds, "
            f"not {reprlib.repr(bounds)}"
        )
    for index, (low, high) in enumerate(walls.T.tolist()):
        if not low <= high or low == np.inf or high == -np.inf:
            raise InputError(f"bounds[{index}] is ({low}, {high}): it needs low <= high")
        if high - low == np.inf and np.isfinite([low, high]).all():
            raise InputError(f"bounds[{index}] is too wide to compute with: use None for no bound")
    return walls


def sampling_box(walls: Array, start: Array | None) -> Array:
    """A (low, high) row for each variable. An open side ends as far beyond the start as the start
    is from the other wall, or from 0; and 1 beyond where that gives no length."""
    if start is None:
        start = np.clip(0.0, *walls)
    anchor = np.where(np.isfinite(walls[0]), walls[0], np.nan_to_num(walls[1], posinf=0.0))
    reach = np.where(start == anchor, np.abs(start), np.abs(start - anchor))
    reach[reach == 0] = 1.0
    return np.where(np.isfinite(walls), walls, [start - reach, start + reach]).T.copy()
