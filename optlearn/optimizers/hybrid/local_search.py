"""L-BFGS in numba, for methods that descend thousands of times. It slides along a box's walls."""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from optlearn.core.arrays import Array
from optlearn.core.ledger import Ledger, evaluate, open_ledger, rows_left
from optlearn.core.machine.calls import call_address
from optlearn.core.machine.jit import REORDER, jit
from optlearn.core.objective import Objective
from optlearn.optimizers.hybrid.landscape import Landscape

_ARMIJO = 1e-4
_BACKTRACKS = 20
_ROUNDING = 4e-16
_FIRST_STEP, _LONGEST_STEP = 0.012, 0.15  # in any one coordinate, as a share of its width
_WINDOW = 4  # iterations over which progress is measured
_OPTIMISM = 25  # how many more such windows a descent is believed to have in it
# Rows of the workspace; the remembered steps and changes of gradient follow them in pairs.
_GRADIENT, _TRIAL, _TRIAL_GRADIENT, _DIRECTION, _SPARE, _HISTORY = range(6)

# Without wrappers or reference counts, the parts compile in half the time and run faster.
_part = register_jitable(_nrt=False, error_model="numpy", fastmath=REORDER)


class Workspace(NamedTuple):
    vectors: Array
    curvatures: Array  # 1 / (s . y) of each remembered pair
    weights: Array
    recent: Array  # values of the last iterations

    @classmethod
    def of(cls, dim: int, memory: int) -> "Workspace":
        vectors = np.zeros((_HISTORY + 2 * memory, dim))
        return cls(vectors, np.zeros(memory), np.zeros(memory), np.zeros(_WINDOW))


class Aim(NamedTuple):
    """When a descent may end before it has converged. By default, never."""

    ceiling: float = math.inf  # give up once the value seems unlikely to get below this
    tolerance: float = 0.0  # below the ceiling, stop once progress is less than this


def descend(objective: Objective, point: Array, rows: int, memory: int = 20) -> tuple[Array, float]:
    """The minimum that a point leads to, to the last digit or for at most `rows` evaluations."""
    landscape = Landscape.of(objective.problem)
    x = np.array(point, dtype=float)
    with open_ledger(objective, rows) as ledger:
        work = Workspace.of(objective.dim, memory)
        value = minimise(ledger, landscape, work, x, Aim(), rows)
    return x, value


@jit(_nrt=False)
def minimise(
    ledger: Ledger, land: Landscape, work: Workspace, x: Array, aim: Aim, rows: int
) -> float:
    """Move x downhill in place, and return its value."""
    vectors, memory = work.vectors, len(work.curvatures)
    last_row = max(0, rows_left(ledger) - rows)
    _confine(x, land)
    value = evaluate(ledger, x, vectors[_GRADIENT])
    pairs = iteration = 0
    scale = 0.0
    while math.isfinite(value) and rows_left(ledger) > last_row:
        slope = _choose_direction(land, work, x, pairs, scale)
        trial_value = _search_line(ledger, land, work, x, value, slope, scale == 0)
        if not trial_value < value:
            if scale == 0:
                break
            pairs, scale = 0, 0.0  # forget, and try the steepest way before giving up
            continue
        fresh_scale = _remember(land, work, x, pairs % memory)
        if fresh_scale > 0:
            pairs, scale = pairs + 1, fresh_scale
        else:  # the line curves downward, so longer steps will do
            scale *= 2
        for i in range(x.size):
            x[i], vectors[_GRADIENT, i] = vectors[_TRIAL, i], vectors[_TRIAL_GRADIENT, i]
        work.recent[iteration % _WINDOW] = value
        value, iteration = trial_value, iteration + 1
        if iteration >= _WINDOW:
            progress = work.recent[iteration % _WINDOW] - value
            needed = (value - aim.ceiling) / _OPTIMISM if value > aim.ceiling else aim.tolerance
            if progress < needed:
                break
    return value


@_part
def _dot(vectors: Array, a: int, b: int) -> float:
    total = 0.0
    for i in range(vectors.shape[1]):
        total += vectors[a, i] * vectors[b, i]
    return total


@_part
def _add(vectors: Array, target: int, factor: float, source: int) -> None:
    for i in range(vectors.shape[1]):
        vectors[target, i] += factor * vectors[source, i]


@_part
def _confine(x: Array, land: Landscape) -> None:
    for i in range(x.size):
        if land.periodic:
            offset = x[i] - land.origin[i]
            if offset < 0 or offset > land.width[i]:
                x[i] -= land.width[i] * np.floor(offset / land.width[i])
        else:
            x[i] = min(max(x[i], land.low[i]), land.high[i])


@_part
def _release(land: Landscape, vectors: Array, x: Array, row: int) -> None:
    """Zero a vector where the gradient presses x against a wall."""
    if not land.periodic:
        for i in range(x.size):
            slope = vectors[_GRADIENT, i]
            if (x[i] <= land.low[i] and slope > 0) or (x[i] >= land.high[i] and slope < 0):
                vectors[row, i] = 0.0


@_part
def _precondition(land: Landscape, x: Array, vector: Array) -> None:
    if land.metric.address:
        call_address(land.metric.address, x, vector, land.metric.reals, land.metric.integers)


@_part
def _choose_direction(
    land: Landscape, work: Workspace, x: Array, pairs: int, scale: float
) -> float:
    """The two-loop recursion (Nocedal and Wright, algorithm 7.4). Returns the slope."""
    vectors, memory = work.vectors, len(work.curvatures)
    for i in range(x.size):
        vectors[_DIRECTION, i] = -vectors[_GRADIENT, i]
    _release(land, vectors, x, _DIRECTION)
    oldest = max(0, pairs - memory)
    for pair in range(pairs - 1, oldest - 1, -1):
        slot = pair % memory
        step = _HISTORY + 2 * slot
        work.weights[slot] = work.curvatures[slot] * _dot(vectors, step, _DIRECTION)
        _add(vectors, _DIRECTION, -work.weights[slot], step + 1)
    _precondition(land, x, vectors[_DIRECTION])
    if scale:
        for i in range(x.size):
            vectors[_DIRECTION, i] *= scale
    for pair in range(oldest, pairs):
        slot = pair % memory
        step = _HISTORY + 2 * slot
        correction = work.curvatures[slot] * _dot(vectors, step + 1, _DIRECTION)
        _add(vectors, _DIRECTION, work.weights[slot] - correction, step)
    _release(land, vectors, x, _DIRECTION)
    for i in range(0 if land.periodic else x.size):
        outward = vectors[_DIRECTION, i]
        if (x[i] <= land.low[i] and outward < 0) or (x[i] >= land.high[i] and outward > 0):
            vectors[_DIRECTION, i] = 0.0
    return _dot(vectors, _DIRECTION, _GRADIENT)


@_part
def _search_line(
    ledger: Ledger,
    land: Landscape,
    work: Workspace,
    x: Array,
    value: float,
    slope: float,
    is_first: bool,
) -> float:
    """Backtrack along the path that the walls bend. Returns `value` if nothing is lower."""
    vectors = work.vectors
    reach = 0.0
    for i in range(x.size):
        reach = max(reach, abs(vectors[_DIRECTION, i]) / land.width[i])
    length = _FIRST_STEP / reach if is_first else min(1.0, _LONGEST_STEP / reach)
    for _ in range(_BACKTRACKS):
        if not -length * slope > _ROUNDING * abs(value):
            break
        for i in range(x.size):
            vectors[_TRIAL, i] = x[i] + length * vectors[_DIRECTION, i]
        _confine(vectors[_TRIAL], land)
        trial_value = evaluate(ledger, vectors[_TRIAL], vectors[_TRIAL_GRADIENT])
        if trial_value <= value + _ARMIJO * length * slope:
            for i in range(x.size):  # from here on, the row holds the step as it was taken
                step = length * vectors[_DIRECTION, i]
                vectors[_DIRECTION, i] = step if land.periodic else vectors[_TRIAL, i] - x[i]
            return trial_value
        # The minimum of the parabola through both values and the slope, but no less than a tenth.
        length *= max(0.1, 0.5 * length * slope / (value + length * slope - trial_value))
    return value


@_part
def _remember(land: Landscape, work: Workspace, x: Array, slot: int) -> float:
    """Keep the step just taken if its curvature is positive; return the Hessian's new scale."""
    vectors, step = work.vectors, _HISTORY + 2 * slot
    for i in range(x.size):
        vectors[_SPARE, i] = vectors[_TRIAL_GRADIENT, i] - vectors[_GRADIENT, i]
    _release(land, vectors, x, _SPARE)
    curvature = _dot(vectors, _DIRECTION, _SPARE)
    if not curvature > 0:
        return 0.0
    for i in range(x.size):
        vectors[step, i], vectors[step + 1, i] = vectors[_DIRECTION, i], vectors[_SPARE, i]
    work.curvatures[slot] = 1 / curvature
    _precondition(land, x, vectors[_SPARE])
    return curvature / _dot(vectors, _SPARE, step + 1)
