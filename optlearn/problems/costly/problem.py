"""A problem around a caller. Optimizers see no difference."""

from contextlib import AbstractContextManager

from optlearn.base.arrays import Array
from optlearn.core.evaluations import Evaluations
from optlearn.core.journal import Journal
from optlearn.core.problem import Problem
from optlearn.core.space import Space
from optlearn.problems.costly.evaluator import Caller, Design, Evaluator, Terms


class CostlyProblem(Problem):
    costly = True

    def __init__(self, space: Space, caller: Caller, terms: Terms, journal: Journal) -> None:
        super().__init__(space)
        self.caller, self.terms, self.journal, self.noisy = caller, terms, journal, terms.noisy
        self.parallel = self.rows_at_once = terms.parallel
        self._evaluator: Evaluator | None = None

    def prepare(self) -> None:
        self._evaluator = Evaluator(self.caller, self.terms, self.journal, self.maximize)
        self._evaluator.equality_units = self.equality_units

    def finish(self) -> None:
        self.journal.finish()

    def require_success(self) -> None:
        """If every call of the run failed, raise the cause."""
        if self._evaluator:
            self._evaluator.require_success()

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        # Adding zero turns -0.0 into 0.0, which is the same design.
        designs = [self._design(x) for x in self.space.decode(points) + 0.0]
        return self._prepared().evaluate(designs)._replace(points=points)

    def measuring_again(self) -> AbstractContextManager[None]:
        return self._prepared().measuring_again()

    def _prepared(self) -> Evaluator:
        if self._evaluator is None:
            self.prepare()
        assert self._evaluator
        return self._evaluator

    def _design(self, x: Array) -> Design:
        if self.space.variables:
            return self.space.variables.design(x)
        return {f"x{index}": value for index, value in enumerate(x.tolist(), start=1)}
