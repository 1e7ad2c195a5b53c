"""`optlearn.Study`: ask what to try, and tell what came of it."""

import itertools
import math
import reprlib
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import OptimizeResult

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import Setting, Whole
from optlearn.core.goal import Goal, equality_units, read_number
from optlearn.core.space import Space
from optlearn.core.trade_off import TradeOff
from optlearn.core.variables import Variable, Variables
from optlearn.optimizers.bayesian.designs import SAME, Designs
from optlearn.optimizers.bayesian.front_planner import FrontPlanner
from optlearn.optimizers.bayesian.planner import Planner
from optlearn.problems.function.bounds import Box
from optlearn.problems.known import read_known

_STATUS = "status"
_MOST_BITS = 200


class Study:
    """Experiments that you run yourself. Gaussian processes of the results say what to try next.

    `variables` maps names to variables, or has a (low, high) pair for each. `known` is a DataFrame
    or a path, with a column for each variable and output; a row with no result is under way.
    `objective`, or several `objectives`, and `constraints` name outputs, as for a program. The same
    rows and the same `seed` give the same designs.
    """

    def __init__(
        self,
        variables: Any,
        *,
        known: Any = None,
        objective: str | None = None,
        maximize: bool | Sequence[bool] = False,
        objectives: int | Sequence[str] | Mapping[str, str] | None = None,
        constraints: Mapping[str, Any] | None = None,
        noisy: bool = False,
        seed: int = 0,
    ) -> None:
        self._has_names = isinstance(variables, Mapping)
        self._variables = Variables(variables if self._has_names else _numbered(variables))
        self._space = Space(self._variables)
        if not self._space.dim:
            raise InputError("every variable is fixed, so there is nothing to choose")
        if (bits := self._space.is_bit.sum()) > _MOST_BITS:
            raise InputError(
                f"a study models each bit, and takes at most {_MOST_BITS}, not {bits:,}: more need "
                "thousands of results, so use minimize or a program"
            )
        self._goal = Goal.read(
            Setting("objective", str | None).check(objective),
            Setting("constraints", dict[str, Any] | None).check(constraints),
            trade_off := TradeOff.read(objectives, maximize),
        )
        if trade_off:
            trade_off.check_names(self._variables)
        self._maximize = not trade_off and Setting("maximize", bool).check(maximize)
        self._noisy = Setting("noisy", bool).check(noisy)
        self._seed = Setting("seed", Whole).check(seed)
        self._told: list[dict[str, Any]] = []  # all the outputs of each row
        self._planner: Planner | None = None  # of the rows so far, once it has been needed
        self._table = read_known(
            pd.DataFrame() if known is None else known, self._space, self._pick
        )
        self._told += self._table.outputs
        for notice in self._table.notices:
            warnings.warn(notice, stacklevel=2)

    def ask(self, count: int = 1) -> list[Any]:
        """The next designs, which are then under way. There are fewer if the space runs out."""
        count, under_way = Setting("count", Whole).check(count), self._table.under_way
        points = self._plan().propose(count, np.reshape(under_way, (-1, self._space.dim)))
        designs = [self._rounded(point) for point in points]
        under_way += map(self._variables.encode_exactly, designs)
        return designs if self._has_names else [list(each.values()) for each in designs]

    def tell(self, design: Any, result: Any) -> None:
        """Of any design, asked for or not. `result` is a number, or a mapping of named outputs.

        With several objectives it may be a list of their values. NaN is a failure.
        """
        point, outputs = self._point(design), self._outputs(result)
        needed = {name: outputs.get(name, math.nan) for name in self._names}
        has_failed = not all(map(math.isfinite, needed.values()))
        self._table.points.append(point)
        self._table.outputs.append({} if has_failed else needed)
        self._told.append(outputs)
        self._planner = None
        if under_way := self._table.under_way:
            designs = Designs(self._space)
            shares = designs.shares(np.array([point, *under_way]))
            for place in np.flatnonzero(designs.are_same(shares[:1], shares[1:]))[:1]:
                del under_way[place]

    @property
    def best(self) -> OptimizeResult | None:
        """None before any result. Without noise, the best row; with it, the model's best design.

        `fun` is then an estimate, `fun_se` its standard error, and the design may be untried.
        `outliers` are the rows of `evaluations` that the model leaves out. With several
        objectives, it is the front of the tried designs, as `minimize` gives one.
        """
        if isinstance(planner := self._plan(), FrontPlanner):
            return self._front(planner)
        if (best := self._plan().best()) is None:
            return None
        design = self._design(best.point)
        if not any(np.array_equal(best.point, each) for each in self._table.points):
            design = self._rounded(best.point)
        return OptimizeResult(
            x=self._variables.x_from(design),
            variables=design if self._has_names else None,
            fun=self._signed(best.value),
            fun_se=float(best.error),
            violation=float(best.violation),
            success=not best.violation,
            nfev=len(self._told),
            outliers=self._plan().outliers.tolist(),
        )

    @property
    def evaluations(self) -> pd.DataFrame:
        """The rows, each with its `status`: ok, failed or under way. It can be given as `known`."""
        table, variables = self._table, self.variables
        rows = map(self._variables.decode, [*table.points, *table.under_way])
        designs = list(map(self._variables.written, rows))
        results = [*self._told, *[{}] * len(table.under_way)]
        columns = {}
        for name in variables:
            values = [design[name] for design in designs]
            kind = object if len(set(map(type, values))) > 1 else None  # or None would become NaN
            columns[f"variable.{name}" if name == _STATUS else name] = pd.Series(values, dtype=kind)
        for name in dict.fromkeys([*self._names, *(name for each in results for name in each)]):
            heading = f"output.{name}" if name in (*variables, _STATUS) else name
            columns[heading] = pd.Series([each.get(name, math.nan) for each in results])
        statuses = ["ok" if each else "failed" for each in table.outputs]
        return pd.DataFrame(columns | {_STATUS: statuses + ["under way"] * len(table.under_way)})

    def effects(self) -> pd.DataFrame:
        """The model's `estimate` and its `se` at each `setting` of each `variable`, with the others
        at the best design. It has no rows until there are a few results."""
        planner, designs = self._plan(), Designs(self._space)
        rows = []
        if planner.has_model and not self._goal.trade_off and (best := planner.best()):
            free = itertools.compress(self._variables.labels(), self._variables.is_free)
            for place, (name, variable) in enumerate(free):
                points = designs.points(designs.along(designs.shares(best.point), place))
                for point, mean, error in zip(points, *planner.estimate(points), strict=True):
                    setting = round(point[place]) if variable.size else self._rounded(point)[name]
                    rows.append((name, setting, self._signed(mean), error))
        frame = pd.DataFrame(rows, columns=["variable", "setting", "estimate", "se"], dtype=object)
        return frame.astype({"estimate": float, "se": float})

    @property
    def variables(self) -> Mapping[str, Variable]:
        return self._variables.by_name

    @property
    def objective(self) -> str:
        return self._names[0]

    def _front(self, planner: FrontPlanner) -> OptimizeResult | None:
        if not (self._goal.trade_off and any(self._table.outputs)):
            return None
        points, vectors, errors = planner.front()
        variables = self._variables if self._has_names else None
        front = self._goal.trade_off.result(self._variables.decode(points), vectors, variables)
        return OptimizeResult(front, fun_se=errors, success=len(points) > 0, nfev=len(self._told))

    def _signed(self, value: float) -> float:
        return float(-value if self._maximize else value) + 0.0

    def _plan(self) -> Planner:
        if self._planner is None:
            found = self._table.evaluations(self._goal.measure, self._maximize)
            if units := equality_units(self._goal.constraints):
                found = units.applied(found)
            kind = FrontPlanner if self._goal.trade_off else Planner
            self._planner = kind(self._space, found, self._noisy, self._seed)
        return self._planner

    @property
    def _names(self) -> list[str]:
        """Of the objective, and of the limited outputs."""
        return list(dict.fromkeys(self._goal.columns([])))

    def _pick(self, offered: list[str]) -> list[str]:
        """The first outputs that are seen settle which is the objective, if it has no name."""
        names = self._goal.columns([name for name in offered if name != _STATUS])
        self._goal = replace(self._goal, objective=names[0])
        return self._names

    def _outputs(self, result: Any) -> dict[str, Any]:
        result = result.to_dict() if isinstance(result, pd.Series) else result
        if (trade_off := self._goal.trade_off) and np.ndim(result) == 1:
            if len(result) != len(trade_off.names):
                raise InputError(
                    f"the result needs a value for each of {', '.join(trade_off.names)}"
                )
            result = dict(zip(trade_off.names, result, strict=True))
        if not isinstance(result, Mapping):
            if not math.isfinite(_number("the result", result)):
                return {}
            result = {self.objective: result}
        names = self._goal.columns(list(result))
        for name in (name for name in names if name not in result):
            raise InputError(
                f"the result must be a mapping with {', '.join(dict.fromkeys(names))}, as "
                f"'objective' and 'constraints' name them: {unknown('output', name, result)}"
            )
        numbers = {name: _number(f"'{name}'", result[name]) for name in names}
        self._pick(names)
        return dict(result) | numbers

    def _point(self, design: Any) -> Array:
        if isinstance(design, pd.Series):
            design = design.to_dict() if self._has_names else design.tolist()
        point = self._variables.encode(design, "the design")
        return self._variables.encode_exactly(design) if isinstance(design, Mapping) else point

    def _design(self, point: Array) -> dict[str, Any]:
        return self._variables.design(self._variables.decode(point))

    def _rounded(self, point: Array) -> dict[str, Any]:
        design = self._design(point)
        return {name: _short(self.variables[name], design[name]) for name in design}


def _numbered(bounds: Any) -> dict[str, Any]:
    box = Box(bounds, None)
    if box.is_open:
        raise InputError("a study needs a low and a high bound for each variable")
    pairs = box.decode(box.walls).T.tolist()
    return {f"x{number}": pair for number, pair in enumerate(pairs, start=1)}


def _number(role: str, given: Any) -> float:
    try:
        if isinstance(given, bool | np.bool_) and role == "the result":
            raise TypeError
        return math.nan if given is np.ma.masked or given is pd.NA else read_number(given)
    except (TypeError, ValueError):
        raise InputError(
            f"{role} must be a number, or NaN for a failure, not {reprlib.repr(given)}"
        ) from None


def _short(variable: Variable, value: Any) -> Any:
    """A real with no more digits than tell designs apart, as someone has to set it and note it."""
    low, high = variable.ends
    if variable.is_discrete or value in (low, high):
        return value
    step = SAME * (value * math.log(high / low) if variable.is_log else high - low)
    return min(max(round(value, -math.floor(math.log10(step))), low), high) + 0.0
