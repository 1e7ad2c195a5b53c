"""The covariance of a fit's parameters, s^2 (J'J)^-1, as in NIST's certified regressions."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective

# Shares of the largest singular value, once each column has length 1. Forward differences are
# good to about 1e-7, and central ones to about 1e-10.
_DOUBTFUL, _SINGULAR = 1e-5, 1e-8
_INVOLVED = 1e-4  # a parameter's part in a direction along which nothing changes


def is_nearly_singular(jacobian: Array) -> bool:
    values = np.linalg.svd(_unit_columns(jacobian)[0], compute_uv=False)
    return values[-1] <= _DOUBTFUL * values[0]


def leave_errors(objective: Objective, point: Array, residuals: Array, jacobian: Array) -> None:
    """As the artifact `covariance`, in the user's units, with a remark on what is not known."""
    space, x = objective.space, objective.space.decode(point)
    scaled, lengths = _unit_columns(jacobian)
    padding = np.zeros((max(0, len(point) - len(scaled)), len(point)))
    _, values, directions = np.linalg.svd(np.vstack([scaled, padding]), full_matrices=False)
    is_known = values > _SINGULAR * values[0]
    freedom = len(residuals) - int(is_known.sum())
    # Each column is one independent error, as a change of every x.
    slopes = space.pull_back(np.tile(x, (len(x), 1)), np.eye(len(x)))
    errors = slopes @ (directions[is_known] / values[is_known, None] / lengths).T
    covariance = errors @ errors.T * (residuals @ residuals) / max(1, freedom)
    is_loose = np.linalg.norm(directions[~is_known], axis=0) > _INVOLVED
    is_free = (slopes != 0) @ (is_loose | (freedom <= 0))
    covariance[is_free, :] = covariance[:, is_free] = np.nan
    covariance[is_free, is_free] = np.inf
    objective.artifacts["covariance"] = covariance
    if space.variables:
        names = [name for name, _ in space.variables.labels()]
    else:
        names = [f"x[{i}]" for i in range(len(x))]
    if free := [name for name, each in zip(names, is_free, strict=True) if each]:
        objective.notes["remark"] = _remark(free, freedom <= 0 and not is_loose.any())


def _remark(names: list[str], is_interpolation: bool) -> str:
    if is_interpolation:
        return "There are no more residuals than parameters, so the errors cannot be estimated."
    if len(names) == 1:
        return f"The data do not determine {names[0]}, so its error is infinite."
    listed = f"{', '.join(names[:-1])} and {names[-1]}"
    return f"The data cannot tell {listed} apart, so their errors are infinite."


def _unit_columns(jacobian: Array) -> tuple[Array, Array]:
    lengths = np.linalg.norm(jacobian, axis=0)
    lengths[lengths == 0] = 1.0
    return jacobian / lengths, lengths
