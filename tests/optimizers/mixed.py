"""A problem on which CMA-ES stalls unless it looks after its integers."""

import numpy as np

from optlearn.problems.function.problem import from_function


def mixed_ellipsoid(scale):
    """The integers matter least, so their spread collapses while the reals are being solved."""
    integer = {"low": 1, "high": 10, "type": "integer", "scale": scale}
    variables = {f"i{k}": integer for k in range(5)} | {f"x{k}": (-5, 5) for k in range(5)}
    best, weights = np.array([2, 3, 5, 7, 9, *[0.7] * 5]), np.logspace(0, 6, 10)
    return from_function(
        lambda **design: weights @ (list(design.values()) - best) ** 2, variables, optimum=0
    )
