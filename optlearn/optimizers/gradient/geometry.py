"""Where a compiled descent moves: vectors, the box, and the ray that a line search follows.

All arithmetic is in place, since a descent allocates nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.shortcuts import Kernel
from optlearn.machine.calls import call_address
from optlearn.machine.jit import REORDER, part
from optlearn.machine.ledger import Ledger, evaluate
from optlearn.machine.references import by_reference


@part(fastmath=REORDER, noinline=True)
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@part(noinline=True)
def norm(vector: Array) -> float:
    """Right even where the squares would overflow or underflow."""
    squares = dot(vector, vector)
    if 1e-280 < squares < 1e280 or math.isnan(squares):
        return math.sqrt(squares)
    length = 0.0
    for i in range(vector.size):
        length = math.hypot(length, vector[i])
    return length


@part(fastmath=REORDER, noinline=True)
def add(target: Array, factor: float, source: Array) -> None:
    for i in range(target.size):
        target[i] += factor * source[i]


@part(noinline=True)
def assign(target: Array, factor: float, source: Array) -> None:
    for i in range(target.size):
        target[i] = factor * source[i]


@by_reference
class CompiledBox(NamedTuple):
    """What a compiled search knows of a problem, beyond values and gradients."""

    low: Array  # the walls
    high: Array
    origin: Array  # the box
    width: Array
    unit: Array  # of each coordinate. Directions and gradients are held in these units
    periodic: bool
    metric: Kernel  # at address 0 if there is none
    move: Kernel

    @classmethod
    def of(cls, objective: Objective) -> "CompiledBox":
        space, shortcuts = objective.space, objective.shortcuts
        (low, high), (origin, end) = space.walls, space.bounds.T.copy()
        metric, move = shortcuts.metric_kernel(), shortcuts.move_kernel()
        kernels = metric or _no_kernel(), move or _no_kernel()
        return cls(low, high, origin, end - origin, space.units, space.periodic, *kernels)


def _no_kernel() -> Kernel:
    return Kernel(0, np.empty(0), np.empty(0, dtype=np.int64))


@part
def confine(box: CompiledBox, x: Array) -> None:
    """Wrap a point around the box, or move it back to the walls."""
    if box.periodic:
        for i in range(x.size):
            offset = x[i] - box.origin[i]
            if offset < 0 or offset > box.width[i]:
                x[i] -= box.width[i] * np.floor(offset / box.width[i])
    else:
        for i in range(x.size):
            x[i] = min(max(x[i], box.low[i]), box.high[i])


@part(noinline=True)
def zero_where_blocked(box: CompiledBox, x: Array, move: Array, sign: float, vector: Array) -> None:
    """Zero a vector in the coordinates where `sign * move` would take x through a wall."""
    if not box.periodic:
        for i in range(x.size):
            if x[i] == (box.low[i] if sign * move[i] < 0 else box.high[i]) and move[i] != 0:
                vector[i] = 0.0


@part
def precondition(metric: Kernel, x: Array, vector: Array) -> None:
    if metric.address:
        call_address(metric.address, x, vector, metric.reals, metric.integers)


@by_reference
class Sample(NamedTuple):
    """A point on a ray. The step and the value are arrays of one number, so they can change."""

    step: Array
    value: Array
    point: Array
    gradient: Array  # in the box's units, once the slope has been asked for

    @classmethod
    def of(cls, dim: int) -> "Sample":
        return cls(np.zeros(1), np.zeros(1), np.zeros(dim), np.zeros(dim))


class Ray(NamedTuple):
    """The path x + step p, bent along any wall that it meets. Nothing is evaluated twice."""

    ledger: Ledger
    box: CompiledBox
    x: Array
    direction: Array
    latest: Sample
    kept: Sample  # the last one with a finite slope, which is where any search ends
    # The address of a function that writes the latest gradient. 0 if each comes with its value.
    fetch_gradient: int


@part
def value_at(ray: Ray, step: float) -> float:
    latest, unit = ray.latest, ray.box.unit
    for i in range(ray.x.size):
        latest.point[i] = ray.x[i] + step * ray.direction[i] * unit[i]
    confine(ray.box, latest.point)
    latest.step[0], latest.value[0] = step, evaluate(ray.ledger, latest.point, latest.gradient)
    return latest.value[0]


@part
def slope_at(ray: Ray) -> float:
    latest, kept = ray.latest, ray.kept
    if ray.fetch_gradient and call_address(ray.fetch_gradient, latest.step[0]):
        return math.nan
    for i in range(ray.x.size):
        latest.gradient[i] *= ray.box.unit[i]
    if not math.isfinite(dot(latest.gradient, ray.direction)):
        return math.nan
    kept.step[0], kept.value[0] = latest.step[0], latest.value[0]
    assign(kept.point, 1.0, latest.point)
    assign(kept.gradient, 1.0, latest.gradient)
    zero_where_blocked(ray.box, latest.point, ray.direction, 1.0, latest.gradient)
    return dot(latest.gradient, ray.direction)
