"""Which values count as equal: those within a resolution, or else those within rounding noise."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from optlearn.base.arrays import Array
from optlearn.core.differences import SINGLE, rounding_of

# Relative. Single precision has few digits to spare, so it is allowed fewer roundings.
DOUBLE_NOISE = 100 * float(np.finfo(np.float64).eps)
_SINGLE_NOISE = 8 * float(np.finfo(np.float32).eps)


class Ties(NamedTuple):
    """How one problem's values are compared."""

    resolution: float | None = None
    noise: float = DOUBLE_NOISE
    optimum: float = 0.0  # what was subtracted from the values, and took no noise with it

    def levelled(self, values: ArrayLike) -> Array:
        """The values, with those that tie made equal."""
        values = np.array(values, dtype=float)
        if self.resolution:
            return rounded(values, self.resolution)
        distinct = np.unique(values[np.isfinite(values)])
        margins = self.noise * np.abs(distinct + self.optimum)
        levels = distinct.copy()
        # Each is measured from the lowest of its level, or a slow drift would all be one tie.
        for at in np.flatnonzero(np.diff(distinct) <= margins[1:]) + 1:
            if distinct[at] - levels[at - 1] <= margins[at]:
                levels[at] = levels[at - 1]
        values[np.isfinite(values)] = levels[distinct.searchsorted(values[np.isfinite(values)])]
        return values

    @property
    def zero(self) -> float:
        """The largest gap that counts as 0."""
        return self.resolution or self.noise * abs(self.optimum)


def rounded(values: ArrayLike, resolution: float) -> Array:
    """To multiples of the resolution. Large values are coarser already, and could overflow."""
    values, scale = np.asarray(values, dtype=float), 1 / resolution
    with np.errstate(over="ignore", invalid="ignore"):
        return np.where(np.abs(values * scale) < 1e16, np.rint(values * scale) / scale, values)


def noise_of(values: Array) -> float:
    """The relative noise of a function that gave these values, judged by their digits.

    Counts fit single precision too, and are exact however near each other they lie.
    """
    values = values[np.isfinite(values)]
    is_count = np.all((values % 1 == 0) & (np.abs(values) <= 2**24))
    return _SINGLE_NOISE if rounding_of(values) == SINGLE and not is_count else DOUBLE_NOISE
