"""The best of a run with several objectives: the front of all feasible points that it met."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.account import Account
from optlearn.core.best import Best, Result
from optlearn.core.evaluations import Evaluations, Standing
from optlearn.core.problem import Problem
from optlearn.core.trade_off import Scale, is_on_front, knee, thinned

_MOST_FOR_TWO, _MOST_FOR_MORE, _MOST_IN_HISTORY = 2000, 1000, 100  # points of one front
_MOST_NUMBERS = 2_000_000  # in a front's points
_MARKS_PER_DECADE = 10


class StoredFront(NamedTuple):
    """A run's artifacts. The vectors are to be minimised, and in the order of the first."""

    front_x: Array
    front_vectors: Array
    front_costs: Array  # by which each point had been found
    front_history: Array  # rows of a cost, and a vector of the thinned front at that cost

    @classmethod
    def of(cls, artifacts: Mapping[str, Any]) -> "StoredFront":
        return cls(*(artifacts[name] for name in cls._fields))

    def trace(self, scale: Scale, end: float) -> Array:
        """Rows of (cost, hypervolume). It is minus infinity until a point is feasible."""
        costs, earlier = self.front_history[:, 0], self.front_history[:, 1:]
        marks, last = np.unique(costs[costs < end]), scale.hypervolume(self.front_vectors)
        fronts = (
            np.vstack([earlier[costs == mark], self.front_vectors[self.front_costs <= mark]])
            for mark in marks
        )
        scores = np.maximum.accumulate([*map(scale.hypervolume, fronts), last])
        return np.column_stack([np.append(marks, end), scores.clip(max=last)])


class Front(Best):
    """`value` and `point` follow the first objective, and so tell whether a point is feasible.

    New points wait in a list, as sorting many at once is far quicker.
    """

    def __init__(self, problem: Problem, account: Account, start: Array) -> None:
        super().__init__(problem, account, start)
        assert problem.trade_off
        self._trade_off, count = problem.trade_off, len(problem.trade_off.names)
        most = _MOST_FOR_TWO if count == 2 else _MOST_FOR_MORE
        self._most = max(_MOST_IN_HISTORY, min(most, _MOST_NUMBERS // max(1, problem.dim)))
        # A row is a cost, a vector and a point.
        self._rows, self._vector = np.empty((0, 1 + count + problem.dim)), slice(1, 1 + count)
        self._waiting: list[Array] = []
        self._waiting_rows = 0
        self._earlier_fronts = [np.empty((0, 1 + count))]
        self._marks = (round(10 ** (step / _MARKS_PER_DECADE)) for step in itertools.count())
        self._next_mark = next(self._marks)

    def see(self, found: Evaluations) -> None:
        self._add(found, is_free=False)

    def _add(self, found: Evaluations, is_free: bool) -> None:
        costs = self._account.cost + np.arange(1, len(found.values) + 1) * (not is_free)
        is_feasible = np.isfinite(found.values)
        if self._problem.is_constrained:
            is_feasible = found.violations == 0
        if is_feasible.any():
            rows = np.concatenate([costs[:, None], found.vectors, found.points], axis=1)
            self._waiting.append(rows[is_feasible])
            self._waiting_rows += len(rows)
        while self._next_mark <= costs[-1]:
            self._note_history(self._next_mark)
            self._next_mark = next(mark for mark in self._marks if mark > self._next_mark)
        if self._waiting_rows >= self._most or self._account.stop.patience:
            self._sort_in()
            if (self._rows[:, 0] >= costs[0]).any():
                self.iteration = self._account.iterations + 1

    def know(self, ranked: Evaluations) -> None:
        super().know(ranked)
        if len(ranked.values):
            self._add(ranked, is_free=True)

    def stored(self) -> StoredFront:
        self._sort_in()
        rows = self._rows[thinned(self._rows[:, self._vector], self._most)]
        rows = rows[np.lexsort(rows[:, self._vector].T[::-1])]
        x = self._problem.space.decode(rows[:, self._vector.stop :])
        return StoredFront(x, rows[:, self._vector], rows[:, 0], np.vstack(self._earlier_fronts))

    def result(self, reason: str, must_keep_point: bool) -> Result:
        """The point is the knee, and the value is minus the hypervolume. Unless the problem states
        its scale, that is the run's own, and `Results` scores it again beside other runs."""
        front = self.stored()
        scale = self._trade_off.scale(front.front_vectors)
        trace = front.trace(scale, self._account.cost) * [1, -1]
        point, standing = self.point, Standing(self.standing.violation, 0.0)
        if len(front.front_x):
            point = self._rows[knee(self._rows[:, self._vector]), self._vector.stop :]
            standing = Standing(0.0, float(trace[-1, 1]))
        notes: dict[str, float] = {"front_size": len(front.front_x)}
        return Result(point, standing, trace, None, notes, front._asdict())

    def _replace_front(self, found: Evaluations) -> None:
        self._rows, self._waiting = self._rows[:0], []
        self._add(found, is_free=True)

    def _sort_in(self, until: float = np.inf) -> None:
        rows = np.vstack([self._rows, *self._waiting])
        is_due = rows[:, 0] <= until
        self._waiting, self._waiting_rows = [rows[~is_due]], 0
        rows = rows[is_due]
        rows = rows[is_on_front(rows[:, self._vector])]
        if len(rows) > 2 * self._most:
            rows = rows[thinned(rows[:, self._vector], self._most)]
        self._rows = rows

    def _note_history(self, mark: float) -> None:
        self._sort_in(until=mark)
        vectors = self._rows[:, self._vector]
        vectors = vectors[thinned(vectors, _MOST_IN_HISTORY)]
        self._earlier_fronts.append(np.column_stack([np.full(len(vectors), mark), vectors]))
