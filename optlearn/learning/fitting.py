"""One model, with every setting decided, fitted to some rows."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.run import Outcome, Solver
from optlearn.core.stop import EndOfRun
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.errors import CrossEntropy, for_task
from optlearn.learning.models.kinds import Prediction, SelfFitting, Weighted
from optlearn.learning.models.network import TrainedWeights
from optlearn.learning.models.plugin import check_error, declared
from optlearn.learning.problem import TrainingProblem

# A gain of less than this share of the first validation error does not renew the patience.
_LEAST_GAIN = 1e-3


class InvalidPrediction(InputError):
    """NaN or infinity, which has no score."""


class Fitted(NamedTuple):
    outcome: Outcome
    prediction: Prediction

    def predict(self, rows: Rows, role: str = "training") -> Array:
        with np.errstate(all="ignore"):
            outputs = np.asarray(self.prediction.outputs(rows.inputs), dtype=float)
        if invalid := int((~np.isfinite(outputs)).any(axis=1).sum()):
            raise InvalidPrediction(
                f"the fitted model predicts NaN or infinity for {invalid:,} of the "
                f"{len(rows):,} {role} rows"
            )
        return outputs


def problem_for(rows: Rows, model: Any, error: Any, instance: Instance) -> TrainingProblem:
    model, error = declared(model), for_task(error, rows.is_classification)
    assert isinstance(model, Weighted)
    sized = model.sized(rows, instance.rng("clusters"))
    return TrainingProblem(rows, model, sized, error, instance.rng("batches"))


def fit(
    rows: Rows,
    model: Any,
    error: Any,
    solver: Solver | None,
    instance: Instance,
    test: Rows | None = None,
) -> Fitted:
    """`test` rows are only measured, for a solver that records. Without them it does not."""
    model, error = declared(model), for_task(error, rows.is_classification)
    if isinstance(model, SelfFitting):
        return _fit_itself(rows, model, error, int(instance.rng("fit").integers(2**48)))
    if solver is None:
        raise InputError("a model with weights needs an optimizer")
    validation = None
    if model.validation_share:
        rows, validation = rows.divide(1 - model.validation_share, instance.rng("early stopping"))
    problem = problem_for(rows, model, error, instance)
    if solver.stop.gap is not None:
        problem.optimum = 0.0  # so that `gap` is a level of error to stop at
    plain = replace(model, l1=0, l2=0)
    solver = replace(solver, records=solver.records and test is not None)
    if solver.records and test is not None:
        sets = {"train_error": rows, "test_error": test}
        errors = {k: TrainingProblem(each, plain, problem.sized, error) for k, each in sets.items()}
        solver = replace(solver, measure=lambda x: {k: e.value(x)[0] for k, e in errors.items()})
    if validation is None:
        outcome = solver.solve(problem)
    else:
        held_out = TrainingProblem(validation, plain, problem.sized, error)
        outcome = _EarlyStopping(held_out, model.patience).solve(solver, problem)
    outcome.gap = None  # zero is a floor, and the optimum is unknown
    output = problem.sized.output
    if isinstance(error, CrossEntropy) and output == "linear":
        output = "softmax"  # the error has trained these outputs as its arguments
    weights = TrainedWeights(problem.sized, outcome.point, output)
    return Fitted(outcome, Prediction(weights, problem.dim))


def _fit_itself(rows: Rows, model: SelfFitting, error: Any, seed: int) -> Fitted:
    outcome = Outcome("fitted", np.nan, point=np.empty(0), trace=np.empty(0))
    fitted = Fitted(outcome, model.fit_to(rows, seed))
    check_error(error, rows.targets.T)
    outputs = fitted.predict(rows).T[None]
    if isinstance(error, CrossEntropy):  # it takes logits, and these are shares of a leaf
        outputs = np.log(np.maximum(outputs, np.finfo(float).tiny))
    outcome.best = float(np.mean(error.loss(outputs, rows.targets.T)))
    if not np.isfinite(outcome.best):
        raise InvalidPrediction(f"the fitted model's training error is {outcome.best}")
    outcome.trace = np.array([[0.0, outcome.best]])
    return fitted


class _EarlyStopping:
    """Keeps the weights that validate best, and ends the fit once that error stops falling."""

    def __init__(self, validation: Problem, patience: int) -> None:
        self._validation, self._patience = validation, patience
        self._lowest = self._to_beat = math.inf
        self._least_gain = self._waited = 0.0
        self._kept: tuple[Array, float] | None = None  # weights, and their training error

    def solve(self, solver: Solver, problem: Problem) -> Outcome:
        def watch(objective: Objective) -> None:
            if solver.on_iteration:
                solver.on_iteration(objective)
            self._validate(objective.best.point, objective.best.value)
            if self._waited >= self._patience:
                raise EndOfRun("early_stopping", objective.account)

        outcome = replace(solver, on_iteration=watch).solve(problem)
        self._validate(outcome.point, outcome.best)
        if self._kept and self._kept[1] != outcome.best:
            outcome.point, outcome.best = self._kept
            outcome.trace[:, 1] = np.maximum(outcome.trace[:, 1], outcome.best)
            if outcome.gradient_norm is not None:
                gradient = problem.value_and_gradient(outcome.point)[1]
                outcome.gradient_norm = float(np.linalg.norm(gradient))
        return outcome

    def _validate(self, point: Array, training_error: float) -> None:
        error = float(self._validation.value(point)[0]) if training_error < math.inf else math.inf
        self._waited += 1
        if error < self._lowest:
            self._least_gain = self._least_gain or _LEAST_GAIN * abs(error)
            self._lowest, self._kept = error, (point.copy(), training_error)
        if error < self._to_beat:
            self._to_beat, self._waited = error - self._least_gain, 0
