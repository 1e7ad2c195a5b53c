"""The C++ optimizers of Minion, through minionpy."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar

from optlearn.core.optimizer import Needs
from optlearn.optimizers.outside.driver import OutsideOptimizer, Search

_POPULATIONS = (
    *("ARRDE", "DE", "JADE", "LSHADE", "jSO", "LSHADE_cnEpSin", "j2020", "IMODE", "AGSK"),
    *("NLSHADE_RSP", "NLSHADE_LBC", "LSRTDE", "RDEX", "ABC", "PSO", "SPSO2011", "DMSPSO"),
)
_AROUND_A_POINT = ("CMAES", "ACMAES", "RCMAES", "BIPOP_aCMAES")  # which they never evaluate
_FROM_A_POINT = (*_AROUND_A_POINT, "NelderMead", "DA", "L_BFGS_B")
_PRINT_EXCEPTIONS = ("DA", "L_BFGS_B")


@dataclass(frozen=True)
class Minion(OutsideOptimizer):
    """An optimizer of minionpy, which has ports of many competition entries."""

    algorithm: str = "ARRDE"

    library = "Minion"
    libraries: ClassVar = {"minionpy": "pip install minionpy"}
    needs = Needs(budget=True)

    def algorithms(self) -> Collection[str]:
        return _POPULATIONS + _FROM_A_POINT

    def check_options(self) -> None:
        """Minion does not say which names it knows, and passes over the others."""
        import minionpy

        minionpy.Minimizer(list, [(0, 1)], [[0.5]], self.algorithm, options=self.given)

    def run(self, search: Search) -> None:
        import minionpy

        raised: list[BaseException] = []

        def values(points: list[list[float]]) -> list[float]:
            try:
                if not raised:
                    return search.values(points).tolist()
            except BaseException as error:  # C++ turns it into a RuntimeError, so it is kept
                raised.append(error)
            if self.algorithm in _PRINT_EXCEPTIONS:
                return [0.0] * len(points)  # until the callback stops it
            raise raised[0]

        if search.x0 is not None and self.algorithm in _AROUND_A_POINT:
            search.values(search.x0)
        from_a_point = self.algorithm in _FROM_A_POINT
        # A population that shrinks by the budget is meant to go on to the end of it.
        usual = {} if from_a_point else {"x_tol": -1.0, "f_tol": -1.0}
        try:
            minionpy.Minimizer(
                values,
                list(zip(search.low.tolist(), search.high.tolist(), strict=True)),
                x0=[search.start.tolist()] if from_a_point or search.x0 is not None else None,
                algo=self.algorithm,
                maxevals=search.budget,
                callback=(lambda _: bool(raised)) if self.algorithm in _PRINT_EXCEPTIONS else None,
                seed=search.seed,
                options=usual | self.given,
            ).optimize()
        finally:
            if raised:
                raise raised[0] from None
