"""A problem's known rows, as one run draws on them."""

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.base.digest import digest
from optlearn.base.errors import InputError
from optlearn.core.evaluations import Evaluations, joined, ranking
from optlearn.core.problem import Problem
from optlearn.core.trade_off import front_ranks


def known_key(problem: Problem) -> str:
    """By content. It takes designs and not points, as a logarithm's last digit may vary."""
    return digest(sorted(map(repr, _as_numbers(problem).tolist())))


class Known:
    """The first request for a known design is free. A later one costs 1, so that a run ends, and
    is a new evaluation unless the problem is costly and free of noise."""

    def __init__(self, problem: Problem) -> None:
        self._space, self._is_kept = problem.space, problem.costly and not problem.noisy
        # Sorted, so that the order of a table's rows has no effect.
        found = problem.known.rows(np.lexsort(_as_numbers(problem).T))
        if problem.equality_units:
            found = problem.equality_units.applied(found)
        repeats: dict[bytes, list[int]] = {}
        for row, design in enumerate(self._designs(found.points)):
            repeats.setdefault(design, []).append(row)
        self.designs = {design: place for place, design in enumerate(repeats)}
        self.answers = joined([_merged(found.rows(rows)) for rows in repeats.values()])
        # A model of noise wants every draw, and any other one value for a design.
        self.ranked = (found if problem.noisy else self.answers).ranked()
        if (ranked := self.ranked).vectors.size:
            self.ranked = ranked.rows(ranking(front_ranks(ranked.vectors), ranked.violations))
        self._asked: set[int] = set()

    def look_up(self, points: Array) -> tuple[IntArray, int]:
        """Each point's row of `answers`, or -1 if it must be evaluated; and what the rest cost."""
        places, cost = [], 0
        for design in self._designs(points):
            place = self.designs.get(design, -1)
            is_repeat = place >= 0 and place in self._asked
            self._asked.add(place)
            places.append(-1 if is_repeat and not self._is_kept else place)
            cost += is_repeat and self._is_kept
        return np.array(places, dtype=np.int64), cost

    def has(self, point: Array) -> bool:
        return self._designs(point[None])[0] in self.designs

    def check_constraints(self, found: Evaluations) -> None:
        """A function shows how many it has only when it is called."""
        ours, theirs = (
            (each.inequalities.shape[1], each.equalities.shape[1]) for each in (self.ranked, found)
        )
        if ours != theirs and len(self.ranked.values):
            raise InputError(
                f"'known' has {ours[0]} inequalities (g1, g2, ...) and {ours[1]} equalities "
                f"(h1, h2, ...), but the problem has {theirs[0]} and {theirs[1]}"
            )

    def _designs(self, points: Array) -> list[bytes]:
        return [x.tobytes() for x in self._space.decode(points) + 0.0]  # -0.0 is 0.0


def _as_numbers(problem: Problem) -> Array:
    return np.hstack([problem.space.decode(problem.known.points), problem.known.outputs]) + 0.0


def _merged(repeats: Evaluations) -> Evaluations:
    if len((valid := repeats.valid()).values):
        return valid.mean()
    return repeats.rows(slice(1))._replace(values=np.array([np.inf]))
