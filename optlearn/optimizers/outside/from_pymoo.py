"""pymoo's algorithms for one objective."""

import contextlib
import inspect
import io
import pkgutil
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from optlearn.core.arrays import Array
from optlearn.optimizers.outside.driver import OutsideOptimizer, Search

_MODULES = {
    "GA": "ga",
    "DE": "de",
    "PSO": "pso",
    "ES": "es",
    "SRES": "sres",
    "ISRES": "isres",
    "G3PCX": "g3pcx",
    "BRKGA": "brkga",
    "CMAES": "cmaes",
    "NelderMead": "nelder",
    "PatternSearch": "pattern",
    "RandomSearch": "random_search",
}
_KNOW_CONSTRAINTS = ("GA", "DE", "PSO", "ES", "SRES", "ISRES", "G3PCX")
_LOCAL = ("CMAES", "NelderMead", "PatternSearch")


@dataclass(frozen=True)
class Pymoo(OutsideOptimizer):
    """An algorithm of pymoo. Its population methods are told how far constraints are violated."""

    algorithm: str = "GA"

    library = "pymoo"
    libraries: ClassVar = {"pymoo": "pip install pymoo"}
    reserved_options = ("self", "kwargs", "seed", "termination", "x0")

    def algorithms(self) -> Collection[str]:
        return _MODULES

    def check_options(self) -> None:
        """pymoo itself passes over a name that it does not know."""
        constructors = [each.__init__ for each in self._class.__mro__[:-1]]
        self.refuse_options_outside(
            {name for each in constructors for name in inspect.signature(each).parameters}
        )
        self._create()

    def run(self, search: Search) -> None:
        from pymoo.core.problem import Problem
        from pymoo.core.termination import NoTermination

        has_constraints = search.problem.is_constrained and self.algorithm in _KNOW_CONSTRAINTS

        class Posed(Problem):
            def _evaluate(self, points: Array, out: dict[str, Array], *_: Any, **__: Any) -> None:
                if has_constraints:
                    out["F"], excesses = search.values_and_excesses(points)
                    out["G"] = np.maximum(excesses, 0).sum(axis=1)  # all that pymoo uses of them
                else:
                    out["F"] = search.values(points)

        problem = Posed(
            len(search.start), n_ieq_constr=int(has_constraints), xl=search.low, xu=search.high
        )
        if self.algorithm in _LOCAL:  # these keep their own tests of convergence
            self._create(x0=search.start.copy()).setup(problem, seed=search.seed).run()
        else:
            self._create().setup(problem, seed=search.seed, termination=NoTermination()).run()

    @property
    def _class(self) -> Any:
        module = f"pymoo.algorithms.soo.nonconvex.{_MODULES[self.algorithm]}"
        return pkgutil.resolve_name(f"{module}:{self.algorithm}")

    def _create(self, **arguments: Any) -> Any:
        # Where its compiled parts are missing, it prints a notice that would break up our output.
        with contextlib.redirect_stdout(io.StringIO()):
            return self._class(**arguments, **self.given)
