"""ZDT, DTLZ and bbob-biobj as registered problems. Each states the box in which it is scored."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator, BeforeValidator, Field

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.core.evaluations import Evaluations
from optlearn.core.problem import Problem
from optlearn.core.suite import Suite
from optlearn.core.trade_off import MOST_OBJECTIVES, TradeOff
from optlearn.core.traits import declare
from optlearn.problems.bbob.problem import BbobFunction
from optlearn.problems.fronts import formulas
from optlearn.problems.numbering import Numbering

_ZDT = Numbering("ZDT", (1, 2, 3, 4, 6), letters="fzdt")  # the fifth is on bits
_DTLZ = Numbering("DTLZ", range(1, 8), letters="fdtlz")
# COCO ends the whole process on a number that it does not know, so none may reach it.
_BIOBJ = Numbering("bbob-biobj", range(1, 56), dims=(2, 3, 5, 10, 20, 40))
_INSTANCES = range(1, 16)

Dim = Annotated[int, Field(ge=2, le=10_000)]


class FrontFormula(Problem):
    is_pure = True

    def __init__(
        self,
        formula: Callable[[Array], Array],
        bounds: ArrayLike,
        trade_off: TradeOff | None,
        suite: Suite,
        **facts: Any,
    ) -> None:
        super().__init__(bounds)
        self._formula, self.trade_off, self.suite, self._facts = formula, trade_off, suite, facts

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        return Evaluations.of_vectors(points, self._formula(points))

    def describe(self) -> Mapping[str, Any]:
        return self._facts


def _a_tenth_beyond(ideal: ArrayLike, worst: ArrayLike) -> TradeOff | None:
    """From the best and the worst of each objective on the true front."""
    reference = np.add(ideal, 1.1 * np.subtract(worst, ideal))
    return TradeOff.read(len(reference), reference=reference.round(6), ideal=ideal)


@declare(axes={"function": _ZDT.functions})
def zdt(
    function: Annotated[int, BeforeValidator(_ZDT.function)], dim: Dim | None = None
) -> Problem:
    """ZDT1 to ZDT4 and ZDT6, with two objectives. The first three have 30 variables, others 10."""
    dim = dim or (30 if function <= 3 else 10)
    bounds = [(0, 1), *[(-5, 5) if function == 4 else (0, 1)] * (dim - 1)]
    ends = {3: ([0, -0.7734], [0.8518, 1]), 6: ([0.2807, 0], [1, 0.9212])}
    trade_off = _a_tenth_beyond(*ends.get(function, ([0, 0], [1, 1])))
    suite = Suite(title="ZDT", ranked_apart=(), budget=25_000, runs=11)
    facts = {"function": function, "title": f"ZDT{function}"}
    return FrontFormula(partial(formulas.zdt, function), bounds, trade_off, suite, **facts)


@declare(axes={"function": _DTLZ.functions})
def dtlz(
    function: Annotated[int, BeforeValidator(_DTLZ.function)],
    dim: Dim | None = None,
    objectives: Annotated[int, Field(ge=2, le=MOST_OBJECTIVES)] = 3,
) -> Problem:
    """DTLZ1 to DTLZ7, with 2 to 5 objectives, and by default the authors' number of variables."""
    dim = dim or objectives - 1 + {1: 5, 7: 20}.get(function, 10)
    if dim < objectives:
        raise InputError(f"DTLZ needs a variable for each objective: give a 'dim' of {objectives}")
    ideal, worst = np.zeros(objectives), np.full(objectives, 0.5 if function == 1 else 1.0)
    if function == 7:  # x (1 + sin 3 pi x) peaks at 0.8594, where it is 1.693
        worst[:-1], worst[-1] = 0.8594, 2 * objectives
        ideal[-1] = round(worst[-1] - 1.693 * (objectives - 1), 3)
    suite = Suite(title="DTLZ", ranked_apart=("objectives",), budget=30_000, runs=11)
    formula = partial(formulas.dtlz, function, objectives)
    facts = {"function": function, "title": f"DTLZ{function}"}
    return FrontFormula(formula, [(0, 1)] * dim, _a_tenth_beyond(ideal, worst), suite, **facts)


@declare(
    axes={"function": _BIOBJ.functions, "instance": _INSTANCES},
    libraries={"coco-experiment": "pip install coco-experiment"},
)
def bbob_biobj(
    function: Annotated[int, BeforeValidator(_BIOBJ.function)],
    dim: Annotated[int, AfterValidator(_BIOBJ.dim)] = 10,
    instance: Annotated[int, Field(ge=_INSTANCES[0], le=_INSTANCES[-1])] = 1,
) -> Problem:
    """COCO's 55 pairs of BBOB functions, in BBOB's box, scored between their ideal and nadir.

    An experiment that names no instance takes all 15.
    """
    pair = _coco(function, dim, instance)
    numbers = re.findall(r"bbob_f(\d+)_i(\d+)", pair.name)
    parts = [BbobFunction(int(number), dim, int(own)) for number, own in numbers]
    trade_off = TradeOff.read(
        2, reference=pair.largest_fvalues_of_interest, ideal=[each.optimum for each in parts]
    )
    title = " / ".join(each.describe()["title"] for each in parts)
    facts = {"function": function, "instance": instance, "title": title}
    suite = Suite(title="bbob-biobj", budget_per_dim=1000)
    return FrontFormula(partial(_both, parts), parts[0].bounds, trade_off, suite, **facts)


def _both(parts: list[BbobFunction], points: Array) -> Array:
    return np.column_stack([each.evaluate(points).values for each in parts])


def _coco(function: int, dim: int, instance: int) -> Any:
    from cocoex import Suite as CocoSuite

    chosen = f"dimensions: {dim} function_indices: {function}"
    return CocoSuite("bbob-biobj", f"instances: {instance}", chosen)[0]
