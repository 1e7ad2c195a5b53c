"""CEC 2006 as a registered problem."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from optlearn.core.suite import Suite
from optlearn.core.traits import declare
from optlearn.problems.cec06.catalog import PROBLEMS
from optlearn.problems.compiled.problem import DesignProblem
from optlearn.problems.numbering import Numbering

_NUMBERING = Numbering("CEC 2006", tuple(PROBLEMS), letters="gf")


class Cec06Problem(DesignProblem):
    formulas = f"{__package__}.formulas"
    suite = Suite(
        title="CEC 2006",
        key="cec06",
        ranked_apart=(),  # each problem has a dimension of its own
        budget=500_000,
        gap=1e-4,
        runs=25,
        checkpoints=(0.01, 0.1, 1.0),
        resolution=1e-4,
    )

    def __init__(self, function: int) -> None:
        self.function = _NUMBERING.function(function)
        formula, best, box = PROBLEMS[self.function]
        super().__init__(formula, box)
        self.optimum = None if best is None else float(best)

    def describe(self) -> Mapping[str, Any]:
        return {"function": self.function, "dim": self.dim, "title": f"g{self.function:02}"}


@declare(axes={"function": _NUMBERING.functions})
def cec06(function: Annotated[int, BeforeValidator(_NUMBERING.function)]) -> Cec06Problem:
    """The CEC 2006 suite of constrained problems: g01 to g24, in 2 to 24 variables."""
    return Cec06Problem(function)
