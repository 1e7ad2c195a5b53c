"""Names for the array types in signatures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]  # float64, except inside a network
IntArray = NDArray[np.int64]
Index = int | np.int64  # numba compiles a kernel again for each literal int that it is given
Mask = NDArray[np.bool_]
