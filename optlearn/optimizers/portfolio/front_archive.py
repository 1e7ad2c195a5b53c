"""What a search for a front remembers: the front, and the latest points for its models."""

from collections.abc import Callable

import moocore
import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.evaluations import INFEASIBLE, Evaluations, joined
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.trade_off import Scale, is_on_front, thinned

_MOST_ON_FRONT = {2: 2000, 3: 500, 4: 150, 5: 100}  # by the number of objectives
_MOST_RECENT, _MOST_NUMBERS = 1000, 1_000_000


class FrontArchive:
    """Until a point is feasible, the front is the least infeasible one."""

    def __init__(self, objective: Objective) -> None:
        self.objective, self._new = objective, [objective.known.valid()]
        room = max(20, _MOST_NUMBERS // objective.dim)
        self._most = min(_MOST_ON_FRONT[objective.objectives], room)
        self._most_recent = min(_MOST_RECENT, room)
        self.recent = self.front = objective.known.rows(slice(0))
        self.vectors = np.empty((0, objective.objectives))  # of the front
        self.scale = Scale(np.zeros(objective.objectives), np.ones(objective.objectives))

    @property
    def is_feasible(self) -> bool:
        return bool((self.vectors[:1] < INFEASIBLE).any())

    def evaluate(self, points: Array) -> Evaluations:
        self._new.append(found := self.objective.evaluate(points))
        return found

    def settle(self) -> float:
        """Takes the new points in. Returns the hypervolume that they add."""
        parts, self._new = [each for each in self._new if len(each.values)], []
        if not parts or not len((new := joined(parts).valid()).values):
            return 0.0
        before, was_feasible = self.vectors, self.is_feasible
        self.recent = _with(self.recent, new).rows(slice(-self._most_recent, None))
        vectors = np.vstack([before, self.objective.vectors_of(new)])
        rows = np.flatnonzero(is_on_front(vectors))
        if rows[-1] < len(before):
            return 0.0
        self.scale, after = Scale.around(vectors[rows]), vectors[rows]
        if len(rows) > 1.5 * self._most:
            rows = rows[thinned(after, self._most)]
        self.front, self.vectors = _with(self.front, new).rows(rows), vectors[rows]
        if not was_feasible:
            return 1.0
        return self.scale.hypervolume(after) - max(0.0, self.scale.hypervolume(before))

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Rows of the front, and more often those that stand alone."""
        if self.objective.objectives > 3 or len(self.vectors) < 3:
            return rng.integers(len(self.vectors), size=count)
        room = np.sqrt(moocore.hv_contributions(self.scale.applied(self.vectors), 1.0).clip(1e-30))
        return room.cumsum().searchsorted(rng.random(count) * room.sum()).clip(max=len(room) - 1)


def _with(old: Evaluations, new: Evaluations) -> Evaluations:
    return joined([old, new]) if len(old.values) else new


class Scalarised(Problem):
    """One number from the vectors, for a method with one objective. The archive sees each point."""

    def __init__(self, archive: FrontArchive, value: Callable[[Array], Array]) -> None:
        super().__init__(archive.objective.space)
        self._archive, self._value = archive, value
        self.parallel = archive.objective.parallel
        self.is_constrained = archive.objective.is_constrained

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        found = self._archive.evaluate(points)
        values = self._value(found.vectors) if found.vectors.size else found.values
        values = np.where(found.values < np.inf, values, np.inf)
        return Evaluations(points, values, found.inequalities, found.equalities)
