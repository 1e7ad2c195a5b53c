"""A user's model or error, written for one set of weights and checked for its shapes."""

import math
import reprlib
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.seeds import seeded_globals
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.models.kinds import Model, Prediction, SelfFitting, Weighted
from optlearn.learning.transfers import TransferName

Shape = tuple[int, ...]


def declared(model: Any) -> Model:
    """A user's class has no base to say what it is, so its methods are read here, once."""
    if isinstance(model, Weighted | SelfFitting):
        return model
    if hasattr(model, "fit"):
        return _FittingPlugin(model)
    if hasattr(model, "shapes") and hasattr(model, "predict"):
        return _WeightedPlugin(model)
    raise InputError(
        f"the model {type(model).__name__} needs the methods shapes(attributes, outputs) and "
        "predict(inputs, *weights), or else fit(inputs, targets)"
    )


def is_for_classes_only(model_or_error: Any) -> bool:
    return bool(getattr(model_or_error, "classification_only", False))


@dataclass(frozen=True)
class _WeightedPlugin(Weighted):
    model: Any

    def sized(self, rows: Rows, rng: np.random.Generator) -> "SizedPlugin":
        return SizedPlugin(self.model, rows.attributes, rows.outputs)


@dataclass(frozen=True)
class _FittingPlugin(SelfFitting):
    model: Any

    def fit_to(self, rows: Rows, seed: int) -> Prediction:
        fitted = FittedPlugin(self.model, rows.inputs, rows.targets, seed)
        return Prediction(fitted, fitted.dim)


class FittedPlugin:
    """What a plug-in's `fit` returned. No file can hold that, so it keeps what makes it again."""

    def __init__(self, model: Any, inputs: Array, targets: Array, seed: int) -> None:
        self.inputs, self.targets, self.seed = inputs, targets, seed
        self._role = f"{type(model).__name__}.fit"
        with seeded_globals(seed):
            self._function = model.fit(inputs.copy(), targets.copy())
        if not callable(self._function):
            raise InputError(f"{self._role} must return a function from inputs to outputs")
        self.dim = getattr(self._function, "dim", 0)

    def __call__(self, inputs: Array) -> Array:
        shape, role = (len(inputs), self.targets.shape[1]), f"the function from {self._role}"
        with seeded_globals(self.seed):
            return shaped(self._function(inputs), shape, role, "rows by outputs")


class SizedPlugin:
    """A `SizedModel` from `shapes(attributes, outputs)`, `predict(inputs, *weights)` and, if the
    model has it, `gradient(inputs, slope, *weights)`."""

    output: TransferName = "linear"
    biases = slice(0)

    def __init__(self, model: Any, attributes: int, outputs: int) -> None:
        self._model, self._name = model, type(model).__name__
        self._shapes = self._checked_shapes(model.shapes(attributes, outputs))
        ends = [0, *accumulate(map(math.prod, self._shapes))]
        self._spans = [slice(*span) for span in pairwise(ends)]
        self.dim = ends[-1]
        self.width = outputs
        self.has_gradient = hasattr(model, "gradient")

    def features(self, inputs: Array) -> Array:
        return inputs.T

    def forward(self, points: Array, features: Array) -> list[Array]:
        shape, role = (features.shape[1], self.width), f"{self._name}.predict"
        outputs = np.empty((len(points), self.width, features.shape[1]))
        for index, point in enumerate(points):
            predicted = self._model.predict(features.T, *self._weights(point))
            outputs[index] = shaped(predicted, shape, role, "rows by outputs").T
        return [outputs]

    def backward(self, points: Array, features: Array, layers: list[Array], slope: Array) -> Array:
        gradients, role = np.empty_like(points), f"{self._name}.gradient"
        for index, point in enumerate(points):
            parts = self._model.gradient(features.T, slope[index].T, *self._weights(point))
            if not isinstance(parts, list | tuple) or len(parts) != len(self._shapes):
                raise InputError(f"{role} must return a list of arrays shaped {self._shapes}")
            for part, span, shape in zip(parts, self._spans, self._shapes, strict=True):
                gradients[index, span] = shaped(part, shape, role, "as in shapes()").ravel()
        return gradients

    def _weights(self, point: Array) -> list[Array]:
        pairs = zip(self._spans, self._shapes, strict=True)
        return [point[span].reshape(shape).copy() for span, shape in pairs]

    def _checked_shapes(self, given: Any) -> list[Shape]:
        try:
            shapes = [np.broadcast_shapes(shape) for shape in given]
        except (TypeError, ValueError):
            shapes = []
        if not any(map(math.prod, shapes)):
            raise InputError(
                f"{self._name}.shapes must return a list with the shape of each array of weights, "
                f"such as [(attributes, outputs), (outputs,)], not {reprlib.repr(given)}"
            )
        return shapes


def check_error(error: Any, targets: Array) -> None:
    """Try an error on a few targets, given as (outputs, rows), before anything relies on it."""
    name, sample = type(error).__name__, targets[:, :3]
    if not hasattr(error, "loss"):
        raise InputError(f"the error {name} needs the method loss(outputs, targets)")
    for method in ("loss", "slope"):
        if hasattr(error, method):
            outputs = np.full((2, *sample.shape), 0.5)
            result = getattr(error, method)(outputs, sample)
            shaped(result, outputs.shape, f"{name}.{method}", "one number for each output")


def shaped(result: Any, shape: Shape, role: str, meaning: str) -> Array:
    array = np.asarray(result)
    if array.shape != shape or array.dtype.kind not in "biuf":
        is_array = array.ndim and array.dtype.kind in "biuf"
        got = f"shape {array.shape}" if is_array else reprlib.repr(array.tolist())
        raise InputError(f"{role} must return shape {shape}, {meaning}, but returned {got}")
    return array
