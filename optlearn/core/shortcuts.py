"""What a problem may offer beside `evaluate`, so that a method which knows of it is quicker."""

from collections.abc import Callable
from typing import Any, NamedTuple

from optlearn.base.arrays import Array, IntArray

Rehearsals = list[Callable[[], object]]


class Kernel(NamedTuple):
    """A function as machine code, with the data that the code reads."""

    address: int  # of a function made by `machine.calls.kernel_function`
    reals: Array
    integers: IntArray


class MiniBatch(NamedTuple):
    """Some of the rows of data that a problem's value is a mean over."""

    share: float  # of all the rows
    gradient: Callable[[Array], Array]  # (dim,) -> (dim,), of the value on these rows


class Beads(NamedTuple):
    """A chain of residues of two kinds, whose shape the problem's angles give."""

    is_a: IntArray
    space: str  # 2d or 3d
    # From rough places (chains, residues, 3), the angles of those that can be cleared of overlaps.
    angles_of: Callable[[Array], Array]


class Shortcuts:
    """A method that evaluates through one of these must `report` that to the objective."""

    # About the temperature at which a walk by `move_kernel` forgets where it was.
    hop_temperature: float | None = None
    is_chain: bool = False  # True where it has `beads`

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

    def beads(self) -> Beads | None:
        return None

    def tensorflow_form(self) -> Callable[[Any], Any] | None:
        """The differentiable float64 map (n, dim) -> (n,) in TensorFlow, if there is one."""
        return None
