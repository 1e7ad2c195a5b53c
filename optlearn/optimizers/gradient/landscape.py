"""What a compiled search knows of a problem, beyond values and gradients."""

from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.problem import Kernel, Problem
from optlearn.machine.calls import call_address
from optlearn.machine.jit import part
from optlearn.optimizers.gradient.walls import units_of


class Landscape(NamedTuple):
    low: Array  # the walls
    high: Array
    origin: Array  # the box
    width: Array
    unit: Array  # of each coordinate. Directions and gradients are held in these units
    periodic: bool
    metric: Kernel  # at address 0 if there is none
    move: Kernel

    @classmethod
    def of(cls, problem: Problem) -> "Landscape":
        (low, high), (origin, end) = problem.walls, problem.bounds.T.copy()
        metric, move = (
            kernel or _no_kernel() for kernel in (problem.metric_kernel(), problem.move_kernel())
        )
        return cls(
            low, high, origin, end - origin, units_of(problem), problem.periodic, metric, move
        )


def _no_kernel() -> Kernel:
    return Kernel(0, np.empty(0), np.empty(0, dtype=np.int64))


@part
def confine(land: Landscape, x: Array) -> None:
    """Wrap a point around the box, or move it back to the walls."""
    if land.periodic:
        for i in range(x.size):
            offset = x[i] - land.origin[i]
            if offset < 0 or offset > land.width[i]:
                x[i] -= land.width[i] * np.floor(offset / land.width[i])
    else:
        for i in range(x.size):
            x[i] = min(max(x[i], land.low[i]), land.high[i])


@part
def zero_where_blocked(land: Landscape, x: Array, move: Array, sign: float, vector: Array) -> None:
    """Zero a vector in the coordinates where `sign * move` would take x through a wall."""
    if not land.periodic:
        for i in range(x.size):
            if x[i] == (land.low[i] if sign * move[i] < 0 else land.high[i]) and move[i] != 0:
                vector[i] = 0.0


@part
def precondition(metric: Kernel, x: Array, vector: Array) -> None:
    if metric.address:
        call_address(metric.address, x, vector, metric.reals, metric.integers)
