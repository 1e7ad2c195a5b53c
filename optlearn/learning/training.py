"""What the runner asks of supervised learning."""

from dataclasses import replace

from optlearn.core.errors import InputError
from optlearn.core.optimizer import Outcome, Solver
from optlearn.core.problem import Problem
from optlearn.core.registry import DATASETS, ERRORS, MODELS
from optlearn.core.seeds import Instance
from optlearn.core.settings import Spec, Tune
from optlearn.core.stop import Stop
from optlearn.learning.datasets.dataset import Dataset, Unavailable
from optlearn.learning.fitting import fit, pose
from optlearn.learning.tuning import Space, Tuning, choose, corners, suited

__all__ = [
    "THESIS_STOP",
    "Dataset",
    "Tuning",
    "Unavailable",
    "applies",
    "fits_itself",
    "load_dataset",
    "train",
    "training_problem",
]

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
    return hasattr(MODELS.build(next(corners(model))), "fit")


def training_problem(
    dataset: Dataset, fold: int, model: Spec, error: Spec, instance: Instance
) -> Problem:
    training, _ = dataset.draw(fold, instance)
    return pose(training, MODELS.build(model), ERRORS.build(error), instance)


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
    space = _space(dataset, model, error)
    if space is None:
        raise InputError(f"this model or error is for classification, and {dataset.label} is not")
    training, test = dataset.draw(fold, instance)
    notes: dict[str, float | str] = {}
    model, error = space.model, space.error
    if space.dim:
        model, error, notes["tuned"] = choose(space, training, solver, instance, tuning or Tuning())
    assert isinstance(error, Spec)
    fitted = fit(training, MODELS.build(model), ERRORS.build(error), solver, instance)
    notes.update(train_score=fitted.score(training), test_score=fitted.score(test), dim=fitted.dim)
    fitted.outcome.notes.update(notes)
    return fitted.outcome


def _space(dataset: Dataset, model: Spec, error: Spec | Tune) -> Space | None:
    """The options that make sense for the data set's task, if any do."""
    offered = error.options if isinstance(error, Tune) else (error,)
    errors = [kept for e in offered if (kept := suited(ERRORS, e, dataset.is_classification))]
    kept_model = suited(MODELS, model, dataset.is_classification)
    if not (kept_model and errors):
        return None
    if fits_itself(kept_model):  # the error only measures it, so there is nothing to choose
        return Space(kept_model, next(corners(errors[0])))
    return Space(kept_model, Tune(tuple(errors)) if isinstance(error, Tune) else errors[0])
