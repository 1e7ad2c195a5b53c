"""A problem around a caller. Optimizers see no difference."""

import json
from collections.abc import Iterable
from contextlib import AbstractContextManager

from optlearn.base.arrays import Array
from optlearn.core.evaluations import Evaluations, joined
from optlearn.core.journal import Call, Journal, design_of, point_of
from optlearn.core.problem import Problem
from optlearn.core.space import Space
from optlearn.problems.costly.evaluator import Caller, Evaluator, Terms


class CostlyProblem(Problem):
    costly = True

    def __init__(self, space: Space, caller: Caller, terms: Terms, journal: Journal) -> None:
        super().__init__(space)
        self.caller, self.terms, self.journal, self.noisy = caller, terms, journal, terms.noisy
        self.parallel = self.rows_at_once = terms.parallel
        self._evaluator: Evaluator | None = None

    def prepare(self) -> None:
        self._evaluator = None
        evaluator, self._known_before_run = self._prepared(), self.known
        self.know(self.journal.known())
        if len(self.known.values) and not self.equality_units:  # which are yet to be measured
            evaluator.start_from(self.known)

    def know(self, calls: Iterable[Call]) -> int:
        """Add to `known` those that have a value and lie in the space. Returns their number."""
        rows = []
        for call in (each for each in calls if each.value is not None):
            if (point := point_of(self.space, json.loads(call.design))) is not None:
                found = self.caller.measure(call.outputs)
                values = -found.values if self.maximize else found.values
                rows.append(found._replace(points=point[None], values=values))
        if rows:
            self.known = joined([self.known, *rows] if len(self.known.values) else rows)
        return len(rows)

    def finish(self) -> None:
        self.known = self._known_before_run
        self.journal.finish()

    def require_success(self) -> None:
        """If every call of the run failed, raise the cause."""
        if self._evaluator:
            self._evaluator.require_success()

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        designs = [design_of(self.space.variables, x) for x in self.space.decode(points)]
        self._points = points
        return self._prepared().evaluate(designs)._replace(points=points)

    def rows_before_interrupt(self) -> list[Evaluations]:
        ended = self._evaluator.ended() if self._evaluator else {}
        return [found._replace(points=self._points[[row]]) for row, found in ended.items()]

    def measuring_again(self) -> AbstractContextManager[None]:
        return self._prepared().measuring_again()

    def _prepared(self) -> Evaluator:
        if self._evaluator is None:
            self._evaluator = Evaluator(self.caller, self.terms, self.journal, self.maximize)
            self._evaluator.equality_units = self.equality_units
        return self._evaluator
