"""What the runner asks of supervised learning."""

import math
from dataclasses import replace

from optlearn.base import clock
from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance
from optlearn.base.settings import Spec, Tune
from optlearn.core.problem import Problem
from optlearn.core.registry import DATASETS, ERRORS, MODELS
from optlearn.core.run import Outcome, Solver
from optlearn.core.stop import Stop
from optlearn.learning.datasets.dataset import Dataset, Rows
from optlearn.learning.fitting import Fitted, InvalidPrediction, fit, problem_for
from optlearn.learning.models.kinds import SelfFitting, Weighted
from optlearn.learning.models.plugin import declared
from optlearn.learning.scores import (
    baseline_outputs,
    classification_scores,
    regions,
    regression_scores,
)
from optlearn.learning.tuning import OpenSettings, Tuning, choose, corners, suited

THESIS_STOP = Stop(gradient_norm=4e-4, iterations=10_000, patience=200)


def load_dataset(spec: Spec) -> Dataset:
    dataset = DATASETS.build(spec)
    if not isinstance(dataset, Dataset):
        raise InputError(
            f"the data set '{spec.name}' must return optlearn.from_arrays(inputs, targets), "
            f"but returned {type(dataset).__name__}"
        )
    return dataset if dataset.label else replace(dataset, label=spec.name)


def applies(dataset: Dataset, model: Spec, error: Spec | Tune) -> bool:
    return _space(dataset, model, error) is not None


def fits_itself(model: Spec) -> bool:
    return isinstance(declared(MODELS.build(next(corners(model)))), SelfFitting)


def weight_count(dataset: Dataset, model: Spec) -> int | None:
    """The least dimension of its training problem, if that is known without drawing rows."""
    built = [each for each in map(MODELS.build, corners(model)) if isinstance(each, Weighted)]
    counts = [each.weight_count(dataset.inputs.shape[1], dataset.outputs) for each in built]
    return min(filter(None, counts), default=None)


def training_problem(
    dataset: Dataset, fold: int, model: Spec, error: Spec, instance: Instance
) -> Problem:
    training = dataset.draw(fold, instance)[0]
    return problem_for(training, MODELS.build(model), ERRORS.build(error), instance)


def train(
    dataset: Dataset,
    fold: int,
    model: Spec,
    error: Spec | Tune,
    solver: Solver | None,
    instance: Instance,
    tuning: Tuning | None = None,
) -> Outcome:
    """Tune what is open, fit to all the training rows, and score. The counts are that fit's."""
    training, test, preparation = dataset.draw(fold, instance)
    began = clock.now()
    fitted, _ = tune_and_fit(dataset, training, model, error, solver, instance, tuning, test)
    outcome = fitted.outcome
    outcome.seconds = clock.now() - began
    train_score, outputs = training.score(fitted.predict(training)), fitted.predict(test, "test")
    if not math.isfinite(test_score := test.score(outputs)):
        raise InvalidPrediction("the fitted model's squared error on the test rows is infinite")
    outcome.notes.update(train_score=train_score, test_score=test_score, dim=fitted.prediction.dim)
    baseline = baseline_outputs(training, test)
    outcome.notes["baseline_score"] = test.score(baseline)
    if dataset.is_classification:
        scores, outcome.artifacts["confusion"] = classification_scores(test, outputs)
        scores["baseline_balanced_accuracy"] = test.score(baseline, is_balanced=True)
    else:
        truth = dataset.targets[dataset.partition(fold, instance)[1]]
        scores = regression_scores(truth, preparation.targets.undo(outputs))
        baseline_scores = regression_scores(truth, preparation.targets.undo(baseline))
        scores["baseline_rmse"] = baseline_scores["rmse"]
    outcome.notes.update(scores)
    if solver and solver.records and instance.run <= 1:
        outcome.artifacts |= regions(fitted.prediction, training, preparation, dataset.schema)
    return outcome


def tune_and_fit(
    dataset: Dataset,
    training: Rows,
    model: Spec,
    error: Spec | Tune,
    solver: Solver | None,
    instance: Instance,
    tuning: Tuning | None = None,
    test: Rows | None = None,
) -> tuple[Fitted, Spec]:
    """The fit, and the model with every setting decided."""
    space = _space(dataset, model, error)
    if space is None:
        raise InputError(f"this model or error is for classification, and {dataset.label} is not")
    notes: dict[str, float | str] = {}
    model, error = space.model, space.error
    if space.dim:
        model, error, notes["tuned"] = choose(space, training, solver, instance, tuning or Tuning())
    assert isinstance(error, Spec)
    fitted = fit(training, MODELS.build(model), ERRORS.build(error), solver, instance, test)
    fitted.outcome.notes.update(notes)
    return fitted, model


def _space(dataset: Dataset, model: Spec, error: Spec | Tune) -> OpenSettings | None:
    """The options that make sense for the data set's task, if any do."""
    offered = error.options if isinstance(error, Tune) else (error,)
    errors = [kept for e in offered if (kept := suited(ERRORS, e, dataset.is_classification))]
    kept_model = suited(MODELS, model, dataset.is_classification)
    if not (kept_model and errors):
        return None
    if fits_itself(kept_model):  # the error only measures it, so there is nothing to choose
        return OpenSettings(kept_model, next(corners(errors[0])))
    return OpenSettings(kept_model, Tune(tuple(errors)) if isinstance(error, Tune) else errors[0])
