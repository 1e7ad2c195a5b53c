"""One model, with every setting decided, fitted to some rows."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError
from optlearn.core.optimizer import Outcome, Solver
from optlearn.core.seeds import Instance
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.errors import CrossEntropy
from optlearn.learning.models.plugin import check_error, shaped
from optlearn.learning.problem import TrainingProblem


class Fitted(NamedTuple):
    outcome: Outcome
    predict: Callable[[Array], Array]
    dim: int

    def score(self, rows: Rows) -> float:
        return rows.score(self.predict(rows.inputs))


def pose(rows: Rows, model: Any, error: Any, instance: Instance) -> TrainingProblem:
    return TrainingProblem(rows, model, error, instance.rng("clusters"))


def fit(rows: Rows, model: Any, error: Any, solver: Solver | None, instance: Instance) -> Fitted:
    if hasattr(model, "fit"):
        return _fit_itself(rows, model, error)
    if solver is None:
        raise InputError(f"the model {type(model).__name__} needs an optimizer")
    problem = pose(rows, model, error, instance)
    if solver.stop.gap is not None:
        problem.optimum = 0.0  # so that `gap` is a level of error to stop at
    outcome = solver.solve(problem)
    outcome.gap = None  # zero is a floor, and the optimum is unknown
    return Fitted(outcome, partial(problem.predict, outcome.point), problem.dim)


def _fit_itself(rows: Rows, model: Any, error: Any) -> Fitted:
    name = type(model).__name__
    function = model.fit(rows.inputs.copy(), rows.targets.copy())
    if not callable(function):
        raise InputError(f"{name}.fit must return a function from inputs to outputs")

    def predict(inputs: Array) -> Array:
        shape = (len(inputs), rows.outputs)
        return shaped(function(inputs), shape, f"the function from {name}.fit", "rows by outputs")

    check_error(error, rows.targets.T)
    outputs = predict(rows.inputs).T[None].astype(float)
    if isinstance(error, CrossEntropy):  # it takes logits, and these are shares of a leaf
        outputs = np.log(np.maximum(outputs, np.finfo(float).tiny))
    value = float(np.mean(error.loss(outputs, rows.targets.T)))
    outcome = Outcome("fitted", value, point=np.empty(0), trace=np.array([[0.0, value]]))
    return Fitted(outcome, predict, getattr(function, "dim", 0))
