"""A run's iterations, thinned so that any number of them take little room."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.core.evaluations import INFEASIBLE
from optlearn.core.problem import Problem

_ALL_UNTIL = 100  # iterations; after them, one is kept whenever their count has grown by 1%
_MOST_VARIABLES = 100  # with more, no point is kept
_POPULATION_NUMBERS = 400  # of one step, so only the first members of a large population
_MOST_OWN = 20
_GRID = 81  # points along a side of a 2-D problem's box

Measure = Callable[[Array], Mapping[str, float]]


class Step(NamedTuple):
    iteration: int
    cost: float
    best: float
    value: float
    gradient_norm: float
    point: Array
    population: Array | None
    own: Mapping[str, float]


class Steps:
    """`measure` gives further numbers for a point, such as its error on test rows."""

    def __init__(self, problem: Problem, start: Array, measure: Measure | None = None) -> None:
        self._problem, self._measure = problem, measure
        self._rows: list[dict[str, float]] = []
        self._points: list[Array] = []
        self._populations: list[Array] = []
        self._own: set[str] = set()
        self._latest: Step | None = None
        self._start, self._before, self._next = start, start, 1

    def add(self, step: Step) -> None:
        if step.own and not step.own.keys() <= self._own:
            self._admit(step.own)
        if self._latest:
            self._before = self._latest.point
        elif step.population is not None:  # the run's start was not its own
            self._before = step.point * math.nan
        population = None if step.population is None else np.array(step.population, dtype=float)
        self._latest = step._replace(point=np.array(step.point, dtype=float), population=population)
        if step.iteration >= self._next or not self._rows:
            self._keep(self._latest)

    def artifacts(self) -> dict[str, Any]:
        """Values are in the user's sign, and points in their units."""
        if self._latest is None:
            return {}
        if self._rows[-1]["iteration"] < self._latest.iteration:
            self._keep(self._latest)
        columns = list(dict.fromkeys(name for row in self._rows for name in row))
        table = np.array([[row.get(name, math.nan) for name in columns] for row in self._rows])
        kept: dict[str, Any] = {"step_columns": columns, "steps": table}
        if self._points:
            kept["step_start"] = self._problem.space.decode(self._start)
            kept["step_points"] = np.array(self._points)
            kept["step_members"] = np.array(list(map(len, self._populations)))
            kept["step_populations"] = np.concatenate(self._populations, dtype=np.float32)
        return kept

    def _admit(self, own: Mapping[str, Any]) -> None:
        self._own |= own.keys()
        if len(self._own) > _MOST_OWN:
            raise InputError(f"end_iteration records at most {_MOST_OWN} numbers of your own")
        for name, number in own.items():
            if np.ndim(number) or np.asarray(number).dtype.kind not in "biuf":
                raise InputError(f"end_iteration records numbers, and '{name}' is not one")

    def _keep(self, step: Step) -> None:
        problem, members = self._problem, step.population
        sign = -1.0 if problem.maximize else 1.0
        has_no_solution = problem.is_constrained and step.best >= INFEASIBLE
        is_infeasible = problem.is_constrained and step.value >= INFEASIBLE
        row = {
            "iteration": step.iteration,
            "cost": step.cost,
            "best": math.nan if has_no_solution else sign * step.best,
            "value": math.nan if is_infeasible else sign * step.value,
            "step_length": math.hypot(*(step.point - self._before)),
            "gradient_norm": step.gradient_norm,
        }
        if problem.trade_off:  # they would be the first objective's alone
            row["best"] = row["value"] = math.nan
        if members is not None:
            row["spread"] = float(np.linalg.norm(members - members.mean(axis=0), axis=1).mean())
        row |= self._measure(step.point) if self._measure else {}
        self._rows.append({**{k: float(v) for k, v in step.own.items()}, **row})
        self._next = step.iteration + 1 + step.iteration // _ALL_UNTIL
        if len(point := problem.space.decode(step.point)) <= _MOST_VARIABLES:
            most = _POPULATION_NUMBERS // len(point)
            shown: Array = np.empty((0, 0)) if members is None else members[:most]
            self._points.append(point)
            self._populations.append(
                np.reshape(list(map(problem.space.decode, shown)), (-1, len(point)))
            )


def contours(problem: Problem, recorded: Mapping[str, Any]) -> dict[str, Array]:
    """Values on a grid over a 2-D problem's box, widened to the points seen if it has no walls."""
    seen = recorded.get("step_points", np.empty((0, 0)))
    if not problem.dim == seen.shape[1] == 2 or problem.costly or problem.trade_off:
        return {}
    low, high = problem.bounds.T
    if problem.space.is_open:
        low, high = np.minimum(low, seen.min(axis=0)), np.maximum(high, seen.max(axis=0))
    grid = np.stack(np.meshgrid(*np.linspace(low, high, _GRID).T), axis=-1).reshape(-1, 2)
    found = problem.evaluate(grid)
    values = np.where(found.violations == 0, found.values, np.nan)
    places = np.array(list(map(problem.space.decode, grid)))
    return {"contours": np.column_stack([places, values]).reshape(_GRID, _GRID, -1)}
