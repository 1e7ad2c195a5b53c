"""What a problem may tell a compiled search about itself, beyond values and gradients.

Every member is optional, and none may compute the problem's value.

- `metric_kernel()`: a `Kernel` whose function `(x, vector, ...)` multiplies the vector in place
  by a positive definite matrix, a guess at the inverse Hessian at x up to scale.
- `move_kernel()`: a `Kernel` whose function `(x, proposal, ...)` writes a point that is worth a
  descent. It draws from numba's `np.random`, which the search has seeded.
- `hop_temperature`: about the temperature at which a walk by those moves forgets where it was.
"""

from typing import NamedTuple

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.problem import Kernel, Problem


class Landscape(NamedTuple):
    low: Array  # the walls, which are at infinity if the box wraps or does not bind
    high: Array
    origin: Array  # the box
    width: Array
    periodic: bool
    metric: Kernel  # at address 0 if there is none
    move: Kernel

    @classmethod
    def of(cls, problem: Problem) -> "Landscape":
        origin, end = problem.bounds.T.copy()
        periodic = problem.periodic
        slack = 0.0 if problem.bounded and not periodic else np.inf
        metric, move = (
            kernel or _no_kernel() for kernel in (problem.metric_kernel(), problem.move_kernel())
        )
        return cls(origin - slack, end + slack, origin, end - origin, periodic, metric, move)


def _no_kernel() -> Kernel:
    return Kernel(0, np.empty(0), np.empty(0, dtype=np.int64))
