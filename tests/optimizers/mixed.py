"""A problem on which CMA-ES stalls unless it looks after its integers."""

import numpy as np

from optlearn.core.function import from_function


def mixed_ellipsoid(scale):
    """The integers matter least, so their spread collapses while the reals are being solved."""
    integer = {"low": 1, "high": 40, "type": "integer", "scale": scale}
    variables = {f"i{k}": integer for k in range(4)} | {f"x{k}": (-5, 5) for k in range(4)}
    best, weights = np.array([3, 10, 17, 24, 0.7, 0.7, 0.7, 0.7]), np.logspace(0, 4, 8)
    return from_function(
        lambda **design: weights @ (list(design.values()) - best) ** 2, variables, optimum=0
    )
