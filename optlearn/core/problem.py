"""A problem is a function to minimise, evaluated on a batch of points."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from optlearn.core.arrays import Array, IntArray
from optlearn.core.errors import InputError

# Balances truncation against rounding for central differences.
_DIFFERENCE_STEP = float(np.finfo(float).eps) ** (1 / 3)
_PROBES_PER_CALL = 256


class Kernel(NamedTuple):
    """A problem's value and gradient as machine code, with the data that the code reads."""

    address: int  # of a function made by `core.compiled.kernel_function`
    reals: Array
    integers: IntArray


class Problem(ABC):
    """A function on a box. `value` and `value_and_gradient` take one point a row."""

    optimum: float | None = None
    has_gradient: bool = True
    # False where the box only says where to sample, as for a model's weights.
    bounded: bool = True
    # True where every coordinate wraps around its bounds, as an angle does.
    periodic: bool = False

    def __init__(self, bounds: ArrayLike) -> None:
        self.bounds: Array = np.array(bounds, dtype=float)
        self.dim: int = len(self.bounds)

    def value(self, points: ArrayLike) -> Array:
        """(n, dim) -> (n,)"""
        return self._value(as_batch(points, self.dim))

    def value_and_gradient(self, points: ArrayLike) -> tuple[Array, Array]:
        """(n, dim) -> (n,), (n, dim)"""
        return self._value_and_gradient(as_batch(points, self.dim))

    @abstractmethod
    def _value(self, points: Array) -> Array: ...

    def _value_and_gradient(self, points: Array) -> tuple[Array, Array]:
        return self._value(points), central_differences(self._value, points, self)

    def draw_start(self, rng: np.random.Generator) -> Array:
        return rng.uniform(self.bounds[:, 0], self.bounds[:, 1])

    def describe(self) -> Mapping[str, Any]:
        """Facts for reports, as JSON values. Those named like a column of runs.csv fill it."""
        return {}

    def kernel(self) -> Kernel | None:
        """The form that numba loops call without returning to Python, if there is one."""
        return None

    def tensorflow_form(self) -> Callable[[Any], Any] | None:
        """The differentiable float64 map (n, dim) -> (n,) in TensorFlow, if there is one."""
        return None


def as_batch(points: ArrayLike, dim: int) -> Array:
    """Points as contiguous float64 rows. A lone point is a batch of one."""
    batch = np.ascontiguousarray(points, dtype=np.float64)
    if batch.ndim > 2 or batch.shape[-1] != dim:
        raise InputError(f"points must have shape (n, {dim}), not {batch.shape}")
    return batch if batch.ndim == 2 else batch[None]


def central_differences(value: Callable[[Array], Array], points: Array, problem: Problem) -> Array:
    """Thesis eq. 3.1, from 2 dim values a point. At a wall of the box it is one-sided."""
    step = _DIFFERENCE_STEP * np.maximum(1.0, np.abs(points))
    ends = np.stack([points + step, points - step])
    if problem.bounded:
        ends = ends.clip(*problem.bounds.T)
    rises = np.empty_like(points)
    for row, point in enumerate(points):
        for first in range(0, problem.dim, _PROBES_PER_CALL):
            axes = np.arange(first, min(first + _PROBES_PER_CALL, problem.dim))
            probes = np.tile(point, (2, len(axes), 1))
            probes[:, axes - first, axes] = ends[:, row, axes]
            above, below = value(probes.reshape(-1, problem.dim)).reshape(2, -1)
            with np.errstate(invalid="ignore"):
                rises[row, axes] = above - below
    return rises / (ends[0] - ends[1])
