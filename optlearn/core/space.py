"""Where a problem's points lie: the box, its walls, and the way between points and a user's x."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from optlearn.base.arrays import Array, IntArray, Mask
from optlearn.base.errors import InputError
from optlearn.core.variables import Variables


class Space:
    """Optimizers see a box of reals. `variables` make integers, choices and bits of it."""

    # True where the user left a side open, so that `bounds` is only a guess at the scale.
    is_open = False

    def __init__(
        self,
        bounds: ArrayLike | Variables,
        *,
        bounded: bool = True,
        periodic: bool = False,
        natural_units: bool = False,
    ) -> None:
        """Without `bounded`, the box only says where to sample, as for a model's weights. With
        `periodic`, every coordinate wraps around it, as an angle does. With `natural_units`, a step
        or a slope of 1 is an ordinary one; everywhere else, methods measure in widths of the box.
        """
        self.variables = bounds if isinstance(bounds, Variables) else None
        box = bounds.bounds if isinstance(bounds, Variables) else bounds
        self.bounds: Array = np.array(box, dtype=float)  # a (low, high) row for each coordinate
        self.dim = len(self.bounds)
        # A bit's coordinate runs from -0.5 to 1.5, and the bit is 1 from 0.5 on.
        self.is_bit: Mask = self.variables.is_bit if self.variables else np.zeros(self.dim, bool)
        self.bounded, self.periodic, self.natural_units = bounded, periodic, natural_units
        self.start: Array | None = None  # of every run, in place of a random one
        self._is_walled = bounded and not periodic
        # The lowest and the highest point allowed, as two rows. An open side is infinite.
        self.walls: Array = np.repeat([[-np.inf], [np.inf]], self.dim, axis=1)
        if self._is_walled:
            self.walls = self.bounds.T.copy()

    @property
    def units(self) -> Array:
        """Each coordinate's unit of length. With these, no result depends on the user's units."""
        return np.ones(self.dim) if self.natural_units else np.ptp(self.bounds, axis=1)

    def lengths_at(self, point: Array) -> Array:
        """Each coordinate's scale: the box's width, or its distance from the box if far outside."""
        low, high = self.bounds.T
        return np.maximum(high - low, np.abs(point - (low + high) / 2))

    def draw_start(self, rng: np.random.Generator) -> Array:
        return rng.uniform(self.bounds[:, 0], self.bounds[:, 1])

    def uniform_points(self, rng: np.random.Generator, size: int) -> Array:
        return rng.uniform(self.bounds[:, 0], self.bounds[:, 1], (size, self.dim))

    def clip(self, x: Array) -> Array:
        return np.minimum(np.maximum(x, self.walls[0]), self.walls[1]) if self._is_walled else x

    def free_gradient(self, point: Array, gradient: Array) -> Array:
        """The gradient without the parts that press against a wall. It is zero at a minimum."""
        if not self._is_walled:
            return gradient
        return np.where(point == np.where(gradient > 0, *self.walls), 0.0, gradient)

    def inside(self, points: ArrayLike) -> Array:
        """As rows, each at the nearest place within the walls, or with whole turns taken off."""
        batch = as_batch(points, self.dim)
        if self._is_walled:
            return np.minimum(np.maximum(batch, self.walls[0]), self.walls[1])
        if not self.periodic:
            return batch
        low, high = self.bounds.T
        return np.where((batch < low) | (batch > high), low + (batch - low) % (high - low), batch)

    def decode(self, point: Array) -> Array:
        """A point in the user's units, with any fixed variables put back."""
        return self.variables.decode(point) if self.variables else point

    def encode(self, x: Any, role: str = "x0") -> Array:
        """The point for a user's `x`, which is checked."""
        if self.variables:
            return self.variables.encode(x, role)
        return checked_point(x, self.walls, role)

    def pull_back(self, x: Array, gradients: Array) -> Array:
        """Gradients in the user's units, as gradients by the coordinates."""
        return self.variables.pull_back(x, gradients) if self.variables else gradients

    def points_of(self, rows: ArrayLike) -> Array:
        """Rows that a user gives to a problem's `value`."""
        return as_batch(rows, self.dim)

    def started_at(self, x: Any, role: str = "x0") -> Self:
        twin = copy.copy(self)
        twin.start = None if x is None else self.encode(x, role)
        return twin

    def require_start(self) -> None:
        if self.is_open and self.start is None:
            raise InputError(
                "a bound is open, so there is nowhere to draw from: give 'start' or 'x0'"
            )

    def part(self, members: IntArray) -> "Space":
        """Some of the coordinates, as reals."""
        return Space(
            self.bounds[members],
            bounded=self.bounded,
            periodic=self.periodic,
            natural_units=self.natural_units,
        )


def as_batch(points: ArrayLike, dim: int) -> Array:
    """Points as contiguous float64 rows. A lone point is a batch of one."""
    batch = np.ascontiguousarray(points, dtype=np.float64)
    if batch.ndim > 2 or batch.shape[-1] != dim:
        raise InputError(f"points must have shape (n, {dim}), not {batch.shape}")
    return batch if batch.ndim == 2 else batch[None]


def checked_point(x: ArrayLike, walls: Array, role: str) -> Array:
    try:
        point = np.array(x, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        raise InputError(f"{role} must be numbers, one for each variable") from None
    if point.shape != walls[0].shape:
        raise InputError(
            f"{role} must have one number for each of the {walls.shape[1]} variables, "
            f"not the shape {point.shape}"
        )
    for index, (value, low, high) in enumerate(zip(point, *walls, strict=True)):
        if not (np.isfinite(value) and low <= value <= high):
            raise InputError(f"{role}[{index}] is {value}, outside its bounds ({low}, {high})")
    return point
