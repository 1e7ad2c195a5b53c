"""Line scans along the directions in which a function separates, if it has any.

Suppose f(x) = sum_k g_k(m_k . x). Its Hessian is M' diag(g_k'') M everywhere, so the generalised
eigenvectors of the Hessians at two points are the columns of the inverse of M. Along each of them
one term changes and no other, and a global search in one dimension settles that term.
"""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective

MOST_DIMENSIONS = 300  # a scan holds _GRID D^2 numbers and takes D^3 operations
_DIFFERENCE_STEP = 5e-6  # of the box
_GRID = 48  # points on a line
_DIPS = 3  # the lowest local minima of the grid, which are refined
_HALVINGS = 4


def separating_axes(objective: Objective, first: Array, second: Array) -> Array:
    """One direction a row, of unit length in a box of unit width. It costs 4 D gradients."""
    hessians = [_hessian(objective, point) for point in (first, second)]
    return common_axes(hessians, np.ptp(objective.bounds, axis=1))


def common_axes(hessians: list[Array], width: Array) -> Array:
    """Of two Hessians in widths of the box."""
    try:
        # Least squares, because a coordinate with no effect makes both matrices singular.
        ratios, vectors = np.linalg.eig(np.linalg.lstsq(hessians[1], hessians[0])[0])
    except np.linalg.LinAlgError:
        return np.diag(width)
    # A conjugate pair stands for the plane of its real and imaginary parts.
    axes = np.where(ratios.imag < 0, vectors.imag, vectors.real).T
    return axes / np.linalg.norm(axes, axis=1, keepdims=True) * width


def _hessian(objective: Objective, point: Array) -> Array:
    """Row j is the gradient's change along coordinate j. It is not made symmetric: that would
    spread the errors of one rough term over the axes of all."""
    low, high = objective.bounds.T
    step = _DIFFERENCE_STEP * (high - low)
    if objective.space.bounded:
        point = point.clip(low + step, high - step)
    probes = point + np.concatenate([np.diag(step), -np.diag(step)])
    ahead, behind = np.split(objective.value_and_gradient(probes)[1], 2)
    return np.nan_to_num((ahead - behind) * step, posinf=0.0, neginf=0.0)


def scan(
    objective: Objective, rng: np.random.Generator, point: Array, value: float, lines: Array
) -> Array:
    """Search each line from `point - line` to `point + line`, and combine the moves that help."""
    offsets, lowest = _lowest_on_lines(objective, rng, point, lines)
    for line in np.argsort(lowest, kind="stable")[: np.sum(lowest < value)]:
        trial = point + offsets[line] * lines[line]
        if (trial_value := objective.value(trial.clip(*objective.space.walls))[0]) < value:
            point, value = trial, trial_value
    return point.clip(*objective.bounds.T) if objective.space.bounded else point


def _lowest_on_lines(
    objective: Objective, rng: np.random.Generator, point: Array, lines: Array
) -> tuple[Array, Array]:
    """The offset of each line's lowest point, and its value. All lines share each batch."""

    def values_at(offsets: Array) -> Array:
        points = (point + offsets[:, :, None] * lines[:, None]).clip(*objective.space.walls)
        return objective.value(points.reshape(-1, objective.dim)).reshape(offsets.shape)

    spacing = 2 / _GRID
    offsets = (np.arange(_GRID) + rng.random((len(lines), 1))) * spacing - 1
    values = values_at(offsets)
    padded = np.pad(values, ((0, 0), (1, 1)), constant_values=np.inf)
    is_dip = (values <= padded[:, :-2]) & (values <= padded[:, 2:])
    rows = np.arange(len(lines))
    dips = rows[:, None], np.where(is_dip, values, np.inf).argsort(kind="stable")[:, :_DIPS]
    offsets, values = offsets[dips], values[dips]
    for _ in range(_HALVINGS):
        spacing /= 2
        for trials in (offsets - spacing, offsets + spacing):
            trial_values = values_at(trials)
            offsets = np.where(trial_values < values, trials, offsets)
            values = np.minimum(values, trial_values)
    return offsets[rows, values.argmin(axis=1)], values.min(axis=1)
