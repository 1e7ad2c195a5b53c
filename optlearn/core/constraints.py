"""Constraints: how far a point is from meeting them, and one number that ranks points by both."""

from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array

EQUALITY_TOLERANCE = 1e-4  # as in CEC 2006. A user's equalities are scaled: see `equalities`

# An infeasible point's merit is its violation times a power of two, which loses no digit. It is
# at least 1.6e60, above any feasible value that a problem is likely to have.
_PENALTY, _LEAST_VIOLATION = 2.0**400, 2.0**-200
INFEASIBLE = _PENALTY * _LEAST_VIOLATION


class ConstrainedValues(NamedTuple):
    """A row for each point. It is feasible where all g <= 0 and all |h| <= 1e-4."""

    values: Array
    inequalities: Array
    equalities: Array

    @property
    def violations(self) -> Array:
        """The sum of what each constraint is exceeded by: 0 if feasible, infinity for NaN."""
        excess = np.maximum(self.inequalities, 0).sum(axis=1)
        excess += np.maximum(np.abs(self.equalities) - EQUALITY_TOLERANCE, 0).sum(axis=1)
        return np.where(np.isfinite(self.values + excess), excess, np.inf)


def merits(values: Array, violations: Array) -> Array:
    """What an optimizer that knows nothing of constraints minimises (Deb's rules as a number)."""
    return np.where(violations > 0, _PENALTY * np.maximum(violations, _LEAST_VIOLATION), values)


def joined(parts: list[ConstrainedValues]) -> ConstrainedValues:
    """One after another. A part whose calls all failed may not know how many columns there are."""
    values, *blocks = zip(*parts, strict=True)
    columns = []
    for block in blocks:
        width = max(each.shape[1] for each in block)
        filled = [np.full((len(e), width), np.nan) if e.shape[1] < width else e for e in block]
        columns.append(np.concatenate(filled))
    return ConstrainedValues(np.concatenate(values), *columns)
