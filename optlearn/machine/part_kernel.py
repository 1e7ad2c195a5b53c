"""The kernel of some variables of a problem: it completes the point, and calls the whole's."""

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.core.shortcuts import Kernel
from optlearn.machine.calls import call_address, kernel_function
from optlearn.machine.memory import Pointer, aligned, at

# The integers are these four, the members and the whole's. The reals are the whole's, the held
# point and room for a gradient.
_ADDRESS, _HELD, _DIM, _SIZE, _MEMBERS = range(5)


@kernel_function
def _value(x: Pointer, _: Pointer, reals: Pointer, integers: Pointer) -> float:
    point, size = at(reals, integers[_HELD]), integers[_SIZE]
    for i in range(size):
        point[integers[_MEMBERS + i]] = x[i]
    gradient, theirs = at(point, integers[_DIM]), at(integers, _MEMBERS + size)
    return call_address(integers[_ADDRESS], point, gradient, reals, theirs)


def value_kernel_of_part(whole: Kernel, members: IntArray, held: Array) -> Kernel:
    reals = aligned(whole.reals.size + 2 * held.size)
    np.concatenate([whole.reals.ravel(), held, held], out=reals)
    sizes = [whole.address, whole.reals.size, held.size, members.size]
    return Kernel(_value.address, reals, np.concatenate([sizes, members, whole.integers.ravel()]))
