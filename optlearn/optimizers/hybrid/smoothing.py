"""Descent on a function blurred by a Gaussian, which hides ripples narrower than its spread."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective

_STEPS = 64
_LONGEST_STRIDE = 0.5  # in spreads, for budgets that pay for few steps
_MOST_NUMBERS = 2**20  # in one batch


def smoothed_descent(
    objective: Objective,
    rng: np.random.Generator,
    mean: Array,
    spreads: tuple[float, float],
    travel: float,
    cost: float,
) -> Array:
    """Step from `mean`, for about `cost`, as the spread falls between two fractions of the box.

    The steps add up to `travel` spreads in each coordinate. Returns the average of the later half
    of the iterates, in which their noise largely cancels.
    """
    low, high = objective.bounds.T
    width = high - low
    pairs = max(1, int(cost / 2 / (objective.account.row_cost if objective.has_gradient else 1)))
    steps = min(_STEPS, pairs)
    stride = min(travel / steps, _LONGEST_STRIDE)
    total = np.zeros(objective.dim)
    for step, spread in enumerate(np.geomspace(*spreads, steps)):
        slope = smoothed_slope(objective, rng, mean, spread * width, pairs // steps)
        # Only the direction counts, so neither the function's scale nor a cliff can throw it.
        if 0 < (steepest := np.abs(slope).max()) < np.inf:
            slope /= steepest
            mean = mean - stride * spread / np.sqrt(slope @ slope / objective.dim) * width * slope
        if objective.space.bounded:
            mean = np.minimum(np.maximum(mean, low), high)
        if step >= steps // 2:
            total += mean
    return total / (steps - steps // 2)


def smoothed_slope(
    objective: Objective, rng: np.random.Generator, mean: Array, spread: Array, pairs: int
) -> Array:
    """The blurred function's gradient times `spread`, from pairs of points opposite each other."""
    total = np.zeros(objective.dim)
    most = max(1, _MOST_NUMBERS // (2 * objective.dim))
    for done in range(0, pairs, most):
        noise = rng.standard_normal((min(most, pairs - done), objective.dim))
        noise = np.concatenate([noise, -noise])
        points = mean + spread * noise
        if objective.has_gradient:
            values, gradients = objective.value_and_gradient(points)
            usable = np.isfinite(values + gradients.sum(axis=1))
            total += gradients[usable].sum(axis=0) * spread
        else:  # Stein's identity needs one value a point, where differences need 2 D
            ahead, behind = objective.value(points).reshape(2, -1)
            rises = np.nan_to_num(ahead - behind, posinf=0.0, neginf=0.0)
            total += rises @ noise[: len(rises)]
    return total / (2 * pairs)
