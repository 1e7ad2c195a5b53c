"""The one compiled loop that hands a batch to any kernel, row by row."""

from optlearn.base.arrays import Array, IntArray
from optlearn.machine.calls import call_address
from optlearn.machine.jit import jit
from optlearn.machine.memory import at


@jit
def evaluate_rows(
    address: int, reals: Array, integers: IntArray, points: Array, values: Array, outputs: Array
) -> None:
    """A row of `outputs` takes what the kernel writes beside its value, such as a gradient."""
    for row in range(len(points)):
        x, output = at(points, row * points.shape[1]), at(outputs, row * outputs.shape[1])
        values[row] = call_address(address, x, output, reals, integers)
