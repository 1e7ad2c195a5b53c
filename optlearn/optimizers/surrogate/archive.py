"""The evaluated points, in a unit cube, and the distances between designs."""

import numpy as np
from scipy.spatial.distance import cdist

from optlearn.base.arrays import Array
from optlearn.core.evaluations import Evaluations, joined, ranking
from optlearn.core.objective import Objective
from optlearn.core.space import Space

_CHOICE_DISTANCE = 0.3  # between designs that differ in one choice, in widths of the box
_APART = 0.1  # of the diagonal of the box: a quarter of the usual distance of two random points


class Cube:
    """The box, scaled to a width of 1."""

    def __init__(self, space: Space) -> None:
        self._low, self._width = space.bounds[:, 0], np.ptp(space.bounds, axis=1)
        self._variables = variables = space.variables
        none = np.zeros(space.dim, bool)
        self.is_choice = variables.is_choice if variables else none
        self.is_discrete = variables.is_discrete if variables else none
        self.levels = variables.levels if variables else np.zeros(space.dim, np.int64)

    def points(self, shares: Array) -> Array:
        return self._low + shares * self._width

    def shares(self, points: Array) -> Array:
        """Equal designs get equal shares."""
        snapped = self._variables.snap(points) if self._variables else points
        return (snapped - self._low) / self._width

    def snapped(self, shares: Array) -> Array:
        inside = shares.clip(0, 1)
        return self.shares(self.points(inside)) if self.is_discrete.any() else inside

    def features(self, shares: Array) -> Array:
        """What a model sees. A choice has a column for each value, as they have no order."""
        columns = [shares[:, ~self.is_choice]]
        for at in np.flatnonzero(self.is_choice):
            is_chosen = np.floor(shares[:, [at]] * self.levels[at]) == np.arange(self.levels[at])
            columns.append(_CHOICE_DISTANCE / np.sqrt(2) * is_chosen)
        return np.hstack(columns)


class Archive:
    def __init__(self, objective: Objective) -> None:
        self._objective, self.cube = objective, Cube(objective.space)
        self.shares = np.empty((0, objective.dim))
        self.features = self.cube.features(self.shares)
        self.found = Evaluations.unevaluated(self.shares)

    def evaluate(self, shares: Array) -> None:
        self._add(shares, self._objective.evaluate(self.cube.points(shares)))
        self._objective.end_iteration()

    def add_known(self) -> None:
        """The model passes through its points, so repeated draws of a design give their mean."""
        if len((known := self._objective.known.valid()).values):
            shares, places = np.unique(self.cube.shares(known.points), axis=0, return_inverse=True)
            self._add(
                shares, joined([known.rows(places == at).mean() for at in range(len(shares))])
            )

    def count_spread(self, most: int) -> int:
        """How many of the points lie well apart. The end of a run that converged counts once."""
        left, count = self.features, 0
        while len(left) and count < most:
            is_apart = cdist(left[:1], left)[0] > _APART * np.sqrt(self._objective.dim)
            left, count = left[is_apart], count + 1
        return count

    def _add(self, shares: Array, found: Evaluations) -> None:
        self.shares = np.vstack([self.shares, shares])
        self.features = np.vstack([self.features, self.cube.features(shares)])
        self.found = joined([self.found, found])

    def best_since(self, first: int) -> int:
        found = self.found
        return first + int(ranking(found.values[first:], found.violations[first:])[0])
