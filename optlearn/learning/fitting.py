"""One model, with every setting decided, fitted to some rows."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance
from optlearn.core.run import Outcome, Solver
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.early_stopping import EarlyStopping
from optlearn.learning.errors import CrossEntropy, for_task
from optlearn.learning.models.kinds import Prediction, SelfFitting, Weighted
from optlearn.learning.models.network import TrainedWeights
from optlearn.learning.models.plugin import check_error, declared
from optlearn.learning.problem import TrainingProblem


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


def pose(rows: Rows, model: Any, error: Any, instance: Instance) -> TrainingProblem:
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
    problem = pose(rows, model, error, instance)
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
        outcome = EarlyStopping(held_out, model.patience).solve(solver, problem)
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
