"""Separating axes (see `hybrid.axes`) from values alone, and a test of whether they separate."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.optimizers.hybrid import axes

_SPLITS = 5
_TEST_STEP = 0.03  # of the box


class Tools(NamedTuple):
    """What the searches of one run share."""

    rng: np.random.Generator
    notes: dict[str, float | str]
    axes: bool
    evolution: bool
    cmaes: bool


@contextmanager
def charged_to_structure(objective: Objective, tools: Tools) -> Iterator[None]:
    """Adds the block's cost to the run's column `structure_cost`."""
    before = objective.cost
    try:
        yield
    finally:
        spent = objective.cost - before
        tools.notes["structure_cost"] = float(tools.notes.get("structure_cost", 0)) + spent


def cost_of_axes(objective: Objective) -> float:
    dim = objective.dim
    return 4 * dim * objective.account.row_cost if objective.has_gradient else (dim + 1) * (dim + 2)


def measure_axes(objective: Objective, first: Array, second: Array) -> Array:
    if objective.has_gradient:
        return axes.separating_axes(objective, first, second)
    hessians = [hessian_from_values(objective, point) for point in (first, second)]
    return axes.common_axes(hessians, np.ptp(objective.bounds, axis=1))


def hessian_from_values(objective: Objective, point: Array) -> Array:
    """In widths of the box, from (D + 1)(D + 2) / 2 values: the fewest that fix a quadratic."""
    dim, width = objective.dim, np.ptp(objective.bounds, axis=1)
    step = objective.differences.steps_at(point)
    point = point.clip(objective.space.walls[0], objective.space.walls[1] - 2 * step)
    moves = np.vstack([np.zeros(dim), np.diag(step)])
    values = np.empty((dim + 1, dim + 1))
    for row in range(dim + 1):
        values[row, row:] = values[row:, row] = objective.value(point + moves[row] + moves[row:])
    bends = values[1:, 1:] - values[1:, :1] - values[:1, 1:] + values[0, 0]
    return np.nan_to_num(bends * np.outer(width / step, width / step), posinf=0.0, neginf=0.0)


def entanglement(
    objective: Objective, rng: np.random.Generator, point: Array, lines: Array
) -> float:
    """How far long moves along two halves of the lines fail to add up, as a part of their effects.

    It is 0 for lines that separate, and about 0.1 or more for arbitrary ones.
    """
    low, high = objective.space.walls
    lengths = _TEST_STEP * rng.standard_normal((_SPLITS, len(lines)))
    in_first = rng.permuted(np.tile(np.arange(len(lines)) % 2, (_SPLITS, 1)), axis=1)
    one, other = (lengths * in_first) @ lines, (lengths * (1 - in_first)) @ lines
    room = np.abs(one) + np.abs(other)
    origins = point.clip(low + room, high - room)  # a wall would tie the lines together
    corners = np.concatenate([origins, origins + one, origins + other, origins + one + other])
    values = objective.value(corners.clip(low, high)).reshape(4, _SPLITS)
    misfits = np.abs([1, -1, -1, 1] @ values) / np.ptp(values, axis=0)
    return float(np.median(np.nan_to_num(misfits, nan=1.0)))
