"""A problem is a function to minimise, evaluated on a batch of points."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from optlearn.base import clock
from optlearn.base.arrays import Array, IntArray
from optlearn.base.errors import InputError
from optlearn.core.constraints import ConstrainedValues
from optlearn.core.differences import Differences
from optlearn.core.equalities import EqualityUnits
from optlearn.core.suite import Suite
from optlearn.core.variables import Variables

Part = TypeVar("Part")


class Kernel(NamedTuple):
    """A function as machine code, with the data that the code reads."""

    address: int  # of a function made by `core.machine.calls.kernel_function`
    reals: Array
    integers: IntArray


class MiniBatch(NamedTuple):
    """Some of the rows of data that a problem's value is a mean over."""

    share: float  # of all the rows
    gradient: Callable[[Array], Array]  # (dim,) -> (dim,), of the value on these rows


class Problem(ABC):
    """A function on a box. `value` and `value_and_gradient` take one point a row."""

    optimum: float | None = None
    has_gradient: bool = True
    suite: Suite | None = None
    # Where the variables have names, `bounds` is their box.
    variables: Variables | None = None
    # True where `_value_and_constraints` gives constraints. It then has no gradient or kernel.
    is_constrained: bool = False
    # For a user's equalities. A benchmark's are taken in the units that it defines.
    equality_units: EqualityUnits | None = None
    # The starting point of every run, in place of a random one.
    start: Array | None = None
    # True where the user's function is maximised. Values and `optimum` are then its negatives.
    maximize: bool = False
    # False where the box only says where to sample, as for a model's weights.
    bounded: bool = True
    # True where every coordinate wraps around its bounds, as an angle does.
    periodic: bool = False
    # True where a step or a slope of 1 is an ordinary one, as for weights on scaled data.
    # Everywhere else, methods measure in widths of the box and assume nothing of the value's units.
    natural_units: bool = False
    # True for a formula that repeats exactly and has no side effect.
    is_pure: bool = False
    # True where the user has said that a point's value differs from call to call.
    noisy: bool = False
    # True where even one evaluation for the record would be too dear.
    costly: bool = False
    # JSON values that enter the key of its runs, and leave its paid calls valid.
    run_versions: Sequence[Any] = ()
    # How many points of a batch are evaluated at the same time.
    parallel: int = 1
    # How many rows to evaluate between looks at the clock. None is a whole batch.
    rows_at_once: int | None = None
    # About the temperature at which a walk by `move_kernel` forgets where it was.
    hop_temperature: float | None = None

    def __init__(self, bounds: ArrayLike) -> None:
        self.bounds: Array = np.array(bounds, dtype=float)
        self.dim: int = len(self.bounds)
        if type(self)._value_and_gradient is Problem._value_and_gradient:
            self.has_gradient = False  # so that the differences are charged

    def value(self, points: ArrayLike) -> Array:
        """(n, dim) -> (n,)"""
        return self._value(as_batch(points, self.dim))

    def value_and_gradient(self, points: ArrayLike) -> tuple[Array, Array]:
        """(n, dim) -> (n,), (n, dim)"""
        return self._value_and_gradient(as_batch(points, self.dim))

    @abstractmethod
    def _value(self, points: Array) -> Array: ...

    def _value_and_gradient(self, points: Array) -> tuple[Array, Array]:
        return self._value(points), Differences(self).gradients(self._value, points)

    def _gradient(self, points: Array) -> Array:
        """At points whose values were the last to be asked for."""
        return self._value_and_gradient(points)[1]

    def _value_and_constraints(self, points: Array) -> ConstrainedValues:
        none = np.empty((len(points), 0))
        return ConstrainedValues(self._value(points), none, none)

    def _evaluate_until(
        self, evaluate: Callable[[Array], Part], points: Array, deadline: float
    ) -> list[Part]:
        """The results of a few rows at a time: of all, unless the deadline passes."""
        size, parts = self.rows_at_once or len(points), []
        for first in range(0, len(points), size):
            parts.append(evaluate(points[first : first + size]))
            if clock.now() > deadline:
                break
        return parts

    @property
    def walls(self) -> Array:
        """The lowest and the highest point allowed, as two rows. An open side is infinite."""
        if self.bounded and not self.periodic:
            return self.bounds.T.copy()
        return np.repeat([[-np.inf], [np.inf]], self.dim, axis=1)

    @property
    def is_open(self) -> bool:
        """Whether the user left a side open, so that `bounds` is only a guess at the scale."""
        return False

    def lengths_at(self, point: Array) -> Array:
        """Each coordinate's scale: the box's width, or its distance from the box if far outside."""
        low, high = self.bounds.T
        return np.maximum(high - low, np.abs(point - (low + high) / 2))

    def draw_start(self, rng: np.random.Generator) -> Array:
        return rng.uniform(self.bounds[:, 0], self.bounds[:, 1])

    def _stand_in(self, best: Array) -> Array | None:
        """A point known beforehand to report in place of a run's best, if that is no solution."""
        return None

    def decode(self, point: Array) -> Array:
        """A point in the user's units, with any fixed variables put back."""
        return self.variables.decode(point) if self.variables else point

    def encode(self, x: Any, role: str = "x0") -> Array:
        """The point for a user's `x`, which is checked."""
        if self.variables:
            return self.variables.encode(x, role)
        return checked_point(x, self.walls, role)

    def describe(self) -> Mapping[str, Any]:
        """Facts for reports, as JSON values. Those named like a column of runs.csv fill it."""
        return {}

    def prepare(self) -> None:  # noqa: B027 - most problems have nothing to prepare
        """Load and compile what evaluations need. It is called before a run's clock starts."""

    def finish(self) -> None:  # noqa: B027 - nor to finish
        """It is called when a run has ended, in whatever way."""

    def measuring_again(self) -> AbstractContextManager[None]:
        """Inside it, no point is answered from memory."""
        return nullcontext()

    def why_invalid(self) -> str:
        """What the latest invalid value was, if that is known."""
        return ""

    def mini_batches(self, size: int) -> list[MiniBatch]:
        """One pass over the problem's data in a new order. Empty if it has no rows to split."""
        return []

    def kernel(self) -> Kernel | None:
        """The value and gradient as numba loops call them, without returning to Python."""
        return None

    def value_kernel(self) -> Kernel | None:
        """A kernel that may leave the gradient unwritten, to save the work."""
        return self.kernel()

    def constraint_kernel(self) -> Kernel | None:
        """`(x, out, ...)` returns the value, and writes the inequalities, then the equalities."""
        return None

    def metric_kernel(self) -> Kernel | None:
        """`(x, vector, ...)` multiplies the vector in place by a guess at the inverse Hessian."""
        return None

    def move_kernel(self) -> Kernel | None:
        """`(x, proposal, ...)` writes a point that is worth a descent, from numba's `np.random`."""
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
