"""A user's equalities, freed of their units: each is met within 1e-5 of its own size.

Optimizers know one tolerance, the benchmarks' 1e-4. So they are given each equality divided by a
tenth of its size.
"""

from collections.abc import Callable, Sequence

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.evaluations import EQUALITY_TOLERANCE, Evaluations

RELATIVE_TOLERANCE = 1e-5

# For each probe, the part of the box around the origin from which it is drawn.
_REACHES = np.array([1, 1, 1 / 64, 1 / 64, 2.0**-20, 2.0**-30])


class EqualityUnits:
    """An equality's size is that of its target. With a target of 0, a run first measures it."""

    def __init__(self, targets: Sequence[float] = (0.0,)) -> None:
        self._targets = np.abs(targets)
        self._sizes: Array = self._targets
        self.is_measuring = self._is_measured = False

    def measure(self, evaluate: Callable[[Array], object], bounds: Array) -> None:
        """`evaluate` passes its results through `applied`."""
        if not self._targets.all():
            self.is_measuring = True
            try:
                evaluate(_probes(bounds))
            finally:
                self.is_measuring = False

    def applied(self, found: Evaluations) -> Evaluations:
        if not found.equalities.size:  # every call failed
            return found
        if self.is_measuring:
            measured = [_size(column) for column in np.abs(found.equalities).T]
            self._sizes = np.where(self._targets > 0, self._targets, measured)
            self.is_measuring, self._is_measured = False, True
        units = self._sizes * (RELATIVE_TOLERANCE / EQUALITY_TOLERANCE)
        return found._replace(equalities=found.equalities / np.where(units > 0, units, 1.0))

    def violation(self, found: Evaluations) -> float:
        """Of one call, as it ends. Before the sizes are known, only an exact 0 is surely met."""
        if self.is_measuring or not (self._is_measured or self._targets.all()):
            misses = np.hstack([found.inequalities, np.abs(found.equalities)])
            return float(np.maximum(misses, 0).sum())
        return float(self.applied(found).violations[0])


def _probes(bounds: Array) -> Array:
    """The same for every seed and optimizer, so that all runs solve one problem."""
    low, high = bounds.T
    points = np.random.default_rng(0).uniform(low, high, (len(_REACHES), len(bounds)))
    origin = np.clip(0.0, low, high)
    return origin + _REACHES[:, None] * (points - origin)


def _size(misses: Array) -> float:
    """The least of three guesses, as a box that is far too wide makes an equality look large.

    It is 0 if no probe tells anything. A small budget may have left out the later probes.
    """
    far, near, at_origin = np.split(misses, [2, 4])
    # There an equality shows its constant term, as the 1 of x @ x - 1, if it has one.
    has_constant = len(at_origin) == 2 and at_origin[1] > at_origin[0] / 2
    groups = [far, near, at_origin] if has_constant else [far, near]
    valid = [each[np.isfinite(each) & (each > 0)] for each in groups]
    return min((float(each.mean()) for each in valid if len(each)), default=0.0)
