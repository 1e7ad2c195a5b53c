"""pymoo's algorithms."""

import contextlib
import inspect
import io
import pkgutil
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar
from unittest.mock import patch

import numpy as np

from optlearn.base.arrays import Array
from optlearn.optimizers.outside.driver import OutsideOptimizer, Search
from optlearn.optimizers.population.base import known_members

_FOR_FRONTS = {"NSGA2": "nsga2", "SMSEMOA": "sms", "SPEA2": "spea2"}  # with their modules
_KNOW_CONSTRAINTS = ("GA", "DE", "PSO", "ES", "SRES", "ISRES", "G3PCX", *_FOR_FRONTS)
_LOCAL = ("CMAES", "NelderMead", "PatternSearch")
# Where an algorithm's module is not its name in lower case.
_MODULES = {"NelderMead": "nelder", "PatternSearch": "pattern", "RandomSearch": "random_search"}
_LEAST_SIMPLEX = 1e-12  # of the box
_HALVINGS = 30  # of a pattern's step, in a row and without a move


@dataclass(frozen=True)
class Pymoo(OutsideOptimizer):
    """An algorithm of pymoo. Its population methods are told how far constraints are violated.

    NSGA2, SMSEMOA and SPEA2 take several objectives.
    """

    algorithm: str = "GA"

    library = "pymoo"
    libraries: ClassVar = {"pymoo": "pip install pymoo"}
    reserved_options = ("self", "kwargs", "seed", "termination", "x0")
    for_fronts = tuple(_FOR_FRONTS)

    def algorithms(self) -> Collection[str]:
        return (*_KNOW_CONSTRAINTS, "BRKGA", *_LOCAL, "RandomSearch")

    def check_options(self) -> None:
        """pymoo itself passes over a name that it does not know."""
        constructors = [each.__init__ for each in self._class.__mro__[:-1]]
        self.refuse_options_outside(
            {name for each in constructors for name in inspect.signature(each).parameters}
        )
        self._create()

    def run(self, search: Search) -> None:
        from pymoo.algorithms.soo.nonconvex import pattern
        from pymoo.core.problem import Problem

        has_constraints = search.is_constrained and self.algorithm in _KNOW_CONSTRAINTS

        class PymooProblem(Problem):
            def _evaluate(self, points: Array, out: dict[str, Array], *_: Any, **__: Any) -> None:
                if has_constraints:
                    out["F"], excesses = search.values_and_excesses(points)
                    out["G"] = np.maximum(excesses, 0).sum(axis=1)  # all that pymoo uses of them
                else:
                    out["F"] = search.values(points)

        problem = PymooProblem(
            len(search.start),
            search.objectives,
            int(has_constraints),
            xl=search.low,
            xu=search.high,
        )
        is_local = self.algorithm in _LOCAL
        algorithm = self._create(x0=search.start.copy()) if is_local else self._create()
        algorithm.setup(problem, seed=search.seed, termination=self._termination())
        if search.x0 is not None and not is_local:
            population = algorithm.ask()
            points = known_members(search.known, len(population))
            for member, point in zip(population, points, strict=False):
                member.X = point.copy()
            algorithm.tell(algorithm.evaluator.eval(problem, population))
        # PatternSearch orders its coordinates by a generator that pymoo 0.6.2 does not seed.
        seeded = partial(pattern.exploration_move, random_state=algorithm.random_state)
        with patch.object(pattern, "exploration_move", seeded):
            algorithm.run()

    def _termination(self) -> Any:
        """A local search goes on to the last digits. pymoo's own tolerances are on the value, in
        any units, and would restart it short of a benchmark's target."""
        from pymoo.algorithms.soo.nonconvex.nelder import NelderAndMeadTermination
        from pymoo.core.termination import NoTermination
        from pymoo.termination.robust import RobustTermination
        from pymoo.termination.xtol import DesignSpaceTermination

        if self.algorithm == "NelderMead":
            return NelderAndMeadTermination(_LEAST_SIMPLEX, -np.inf, np.inf, np.inf)
        if self.algorithm == "PatternSearch":
            return RobustTermination(DesignSpaceTermination(tol=0.0), period=_HALVINGS)
        return NoTermination()

    @property
    def _class(self) -> Any:
        if module := _FOR_FRONTS.get(self.algorithm):
            return pkgutil.resolve_name(f"pymoo.algorithms.moo.{module}:{self.algorithm}")
        module = _MODULES.get(self.algorithm, self.algorithm.lower())
        return pkgutil.resolve_name(f"pymoo.algorithms.soo.nonconvex.{module}:{self.algorithm}")

    def _create(self, **arguments: Any) -> Any:
        # Where its compiled parts are missing, it prints a notice that would break up our output.
        with contextlib.redirect_stdout(io.StringIO()):
            return self._class(**arguments, **self.given)
