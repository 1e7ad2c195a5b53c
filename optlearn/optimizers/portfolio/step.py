"""The lowest point of a quadratic within a ball and between walls."""

import math

import numpy as np
from scipy.linalg.lapack import dsyev

from optlearn.base.arrays import Array


def step_in_ball(gradient: Array, hessian: Array, radius: float) -> Array:
    """Exact: Newton's method on the multiplier (More and Sorensen 1983), along the eigenvectors."""
    size = np.abs(gradient).max() / radius + np.abs(hessian).max()
    if not 0 < size < math.inf:
        return np.zeros(len(gradient))
    curvatures, directions, _ = dsyev(hessian / size)
    slopes = gradient @ directions / (size * radius)
    if curvatures[0] < 0:
        slopes[0] += math.copysign(1e-12, slopes[0])  # so that it leaves a saddle
        curvatures = curvatures - curvatures[0]
    curvatures += max(1e-18, (np.abs(slopes) - curvatures).max())
    for _ in range(20):
        step = slopes / curvatures
        if (length := math.sqrt(step @ step)) < 1.001:
            break
        curvatures += (length - 1) * length**2 / (step @ (step / curvatures))
    return directions @ step * (-radius / max(1.0, length))


def step_between_walls(
    gradient: Array, hessian: Array, radius: float, axes: Array, room: Array
) -> Array:
    """A step z for which `axes @ z` lies between the two rows of `room`.

    It goes to the first wall in its way, and on along that wall with what is left of the radius.
    """
    step = step_in_ball(gradient, hessian, radius)
    move = axes @ step
    if ((room[0] <= move) & (move <= room[1])).all():
        return step
    slopes = np.linalg.solve(axes.T, gradient)
    is_held = np.where(slopes > 0, room[0], room[1]) == 0
    step = np.zeros(len(gradient))
    while (held := is_held.sum()) < len(step):
        free = np.linalg.svd(axes[is_held])[2][held:].T if held else np.eye(len(step))
        across = step - free @ (step @ free)
        if (left := radius**2 - across @ across) <= 0:
            break
        slope = (gradient + hessian @ across) @ free
        onward = (
            across + free @ step_in_ball(slope, free.T @ hessian @ free, math.sqrt(left)) - step
        )
        move = axes @ onward
        shares = (np.where(move < 0, room[0], room[1]) - axes @ step) / move
        shares[is_held | (move == 0)] = np.inf
        wall = shares.argmin()
        step += min(1.0, max(0.0, shares[wall])) * onward
        if not shares[wall] < 1:
            break
        is_held[wall] = True
    return step
