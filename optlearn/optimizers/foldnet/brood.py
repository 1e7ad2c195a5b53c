"""A few low folds of one chain, whose ends the network grows again."""

import math

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.base.chain import coordinates
from optlearn.core.objective import Objective
from optlearn.optimizers.foldnet.network import Weights, grow
from optlearn.optimizers.hybrid.walk import Minimum, Walk

_DRAWS, _FINALISTS, _PARENTS = 48, 7, 6  # of a generation
_GLANCE, _DESCENT = 4, 200  # evaluations for each draw, and at most for a finalist
_PATIENCE = {"2d": 8, "3d": 3}  # generations without a gain. In 3D, hops take over sooner.
_SAME = 0.03  # folds that differ by less energy count as one


class Brood:
    """It begins with one point, so that a run has a result however soon it ends."""

    def __init__(
        self,
        weights: Weights,
        objective: Objective,
        walk: Walk,
        rng: np.random.Generator,
        point: Array,
    ) -> None:
        beads = objective.shortcuts.beads()
        assert beads
        self._weights, self._objective, self._walk, self._rng = weights, objective, walk, rng
        self._beads, self._folds = beads, [Minimum(objective.value(point)[0], point)]

    def breed(self) -> Minimum:
        """The lowest fold, once regrowing has stopped paying."""
        rng, length = self._rng, len(self._beads.is_a)
        idle, way, kept = 0, rng.choice([1, -1]), np.full(_DRAWS, 2)
        while idle < _PATIENCE[self._beads.space]:
            record = self._folds[0].value
            self._select(self._draw(way, kept))
            idle = 0 if self._folds[0].value < record - _SAME else idle + 1
            way, kept = -way, np.sort(rng.integers(2, length, _DRAWS))
            self._objective.end_iteration()
        return self._walk.settle(self._folds[0].point)

    def _draw(self, way: int, kept: IntArray) -> Array:
        """Folds that keep so many of a parent's first residues, or with a `way` of -1 its last."""
        beads, rng = self._beads, self._rng
        parents = np.array([coordinates(fold.point, beads.space)[::way] for fold in self._folds])
        places = parents[(len(parents) * rng.random(_DRAWS) ** 2).astype(int)]  # mostly low ones
        check_clock = self._objective.account.check_clock
        grow(self._weights, beads.space, places, beads.is_a[::way], kept, rng, check_clock)
        return beads.angles_of(np.ascontiguousarray(places[:, ::way]))

    def _select(self, points: Array) -> None:
        if not len(points):
            return
        finalists = points[np.argsort(self._walk.descend(points, _GLANCE))[:_FINALISTS]]
        ceiling = self._folds[-1].value if len(self._folds) == _PARENTS else math.inf
        values = self._walk.descend(finalists, _DESCENT, ceiling)
        folds = sorted(
            [*self._folds, *map(Minimum, values, finalists)], key=lambda fold: fold.value
        )
        is_distinct = np.diff([fold.value for fold in folds], prepend=-math.inf) > _SAME
        self._folds = [folds[i] for i in np.flatnonzero(is_distinct)[:_PARENTS]]
