"""What a problem says of some points, and how points are ordered."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray

EQUALITY_TOLERANCE = 1e-4  # as in CEC 2006. A user's equalities are scaled: see `equalities`
# It stands for any number of rows, so that a problem without constraints allocates nothing.
NO_COLUMNS = np.empty((1, 0))

# An infeasible point's merit is its violation times a power of two, which loses no digit. It is
# at least 1.6e60, above any feasible value that a problem is likely to have.
_PENALTY, _LEAST_VIOLATION = 2.0**400, 2.0**-200
INFEASIBLE = _PENALTY * _LEAST_VIOLATION


class Evaluations(NamedTuple):
    """A row for each point. It is feasible where all g <= 0 and all |h| <= 1e-4."""

    points: Array
    values: Array
    inequalities: Array = NO_COLUMNS
    equalities: Array = NO_COLUMNS
    gradients: Array = NO_COLUMNS
    residuals: Array = NO_COLUMNS  # whose sum of squares is the value
    vectors: Array = NO_COLUMNS  # of several objectives, each to be minimised

    @classmethod
    def of_vectors(cls, points: Array, vectors: Array) -> "Evaluations":
        """The value is the first objective, or NaN unless all are finite."""
        values = np.where(np.isfinite(vectors).all(axis=1), vectors[:, 0], np.nan)
        return cls(points, values, vectors=vectors)

    @classmethod
    def unevaluated(cls, points: Array) -> "Evaluations":
        return cls(points, np.full(len(points), np.nan))

    @property
    def violations(self) -> Array:
        """The sum of what each constraint is exceeded by: 0 if feasible, infinity for NaN."""
        excess = np.maximum(self.inequalities, 0).sum(axis=1)
        excess = excess + np.maximum(np.abs(self.equalities) - EQUALITY_TOLERANCE, 0).sum(axis=1)
        return np.where(np.isfinite(self.values + excess), excess, np.inf)

    @property
    def outputs(self) -> Array:
        """The value, any further objectives, the inequalities and the equalities, side by side."""
        blocks = self.vectors[:, 1:], self.inequalities, self.equalities
        return np.column_stack([self.values, *(each for each in blocks if each.shape[1])])

    def rows(self, chosen: Any) -> "Evaluations":
        return Evaluations(
            *(NO_COLUMNS if each.shape[1:] == (0,) else each[chosen] for each in self)
        )

    def mean(self) -> "Evaluations":
        """As one row. Taken from the first, it is exact for a column that does not vary."""
        return Evaluations(*(each[:1] + (each - each[:1]).mean(axis=0) for each in self))

    def valid(self) -> "Evaluations":
        return self.rows(self.violations < np.inf)

    def ranked(self) -> "Evaluations":
        """The valid rows, best first."""
        valid = self.valid()
        return valid.rows(ranking(valid.values, valid.violations))


def joined(parts: Sequence[Evaluations]) -> Evaluations:
    """One after another. A part whose calls all failed may not know how many columns there are."""

    def stacked(blocks: Sequence[Array]) -> Array:
        if blocks[0].ndim == 1:
            return np.concatenate(blocks)
        if not (width := max(each.shape[1] for each in blocks)):
            return NO_COLUMNS
        return np.concatenate(
            [
                each if each.shape[1] == width else np.full((len(part.values), width), np.nan)
                for each, part in zip(blocks, parts, strict=True)
            ]
        )

    return parts[0] if len(parts) == 1 else Evaluations(*map(stacked, zip(*parts, strict=True)))


class Standing(NamedTuple):
    """Of two points, the better has the lesser violation, and then the lesser value (Deb 2000)."""

    violation: float = np.inf
    value: float = np.inf


def ranking(values: Array | IntArray, violations: Array) -> IntArray:
    """The rows in the order of their `Standing`."""
    return np.lexsort((values, violations))


def merits(values: Array, violations: Array) -> Array:
    """`Standing` as one number, for an optimizer that knows nothing of constraints."""
    return np.where(violations > 0, _PENALTY * np.maximum(violations, _LEAST_VIOLATION), values)
