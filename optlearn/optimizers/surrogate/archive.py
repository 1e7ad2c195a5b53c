"""The evaluated points, in a unit cube, and the distances between designs."""

import numpy as np
from scipy.spatial.distance import cdist

from optlearn.base.arrays import Array
from optlearn.core.evaluations import Evaluations, joined, ranking
from optlearn.core.objective import Objective

_CHOICE_DISTANCE = 0.3  # between designs that differ in one choice, in widths of the box


class Cube:
    """The box, scaled to a width of 1."""

    def __init__(self, objective: Objective) -> None:
        self._low, self._width = objective.bounds[:, 0], np.ptp(objective.bounds, axis=1)
        self._variables = variables = objective.space.variables
        none = np.zeros(objective.dim, bool)
        self.is_choice = variables.is_choice if variables else none
        self.is_discrete = variables.is_discrete if variables else none
        self.levels = variables.levels if variables else np.zeros(objective.dim, np.int64)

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
        self._objective, self.cube = objective, Cube(objective)
        self.shares = np.empty((0, objective.dim))
        self.features = self.cube.features(self.shares)
        self.found = Evaluations.unevaluated(self.shares)

    def evaluate(self, shares: Array) -> None:
        found = self._objective.evaluate(self.cube.points(shares))
        self.shares = np.vstack([self.shares, shares])
        self.features = np.vstack([self.features, self.cube.features(shares)])
        self.found = joined([self.found, found])
        self._objective.end_iteration()

    def best_since(self, first: int) -> int:
        found = self.found
        return first + int(ranking(found.values[first:], found.violations[first:])[0])

    def distances(self, shares: Array) -> Array:
        """From each of these to each evaluated point."""
        return cdist(self.cube.features(shares), self.features)
