"""What a compiled search knows of a problem, beyond values and gradients."""

from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.shortcuts import Kernel
from optlearn.machine.calls import call_address
from optlearn.machine.jit import part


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
    def of(cls, objective: Objective) -> "Landscape":
        space, shortcuts = objective.space, objective.shortcuts
        (low, high), (origin, end) = space.walls, space.bounds.T.copy()
        metric, move = shortcuts.metric_kernel(), shortcuts.move_kernel()
        kernels = metric or _no_kernel(), move or _no_kernel()
        return cls(low, high, origin, end - origin, space.units, space.periodic, *kernels)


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
