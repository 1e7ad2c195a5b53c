"""A data set as it was loaded, and the scaled rows that one run trains and tests on."""

import hashlib
from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from optlearn.core.arrays import Array, IntArray
from optlearn.core.errors import InputError
from optlearn.core.seeds import Instance, digest
from optlearn.learning.datasets.splits import Folds, Listed, Split

Scale = Literal["range", "standard", "none"]


class Unavailable(InputError):
    """A data set that is not at hand. The message says how to get it."""


@dataclass(frozen=True, eq=False)
class Rows:
    """What a model sees: (rows, attributes) and (rows, outputs), with classes one-hot."""

    inputs: Array
    targets: Array
    is_classification: bool

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: IntArray) -> "Rows":
        return Rows(self.inputs[rows], self.targets[rows], self.is_classification)

    @property
    def attributes(self) -> int:
        return self.inputs.shape[1]

    @property
    def outputs(self) -> int:
        return self.targets.shape[1]

    def score(self, outputs: Array) -> float:
        """Accuracy from 0 to 1, or mean squared error for regression."""
        if self.is_classification:
            return float(np.mean(outputs.argmax(axis=1) == self.targets.argmax(axis=1)))
        return float(np.mean(np.square(outputs - self.targets)))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Unscaled rows with the rules to split and scale them. `from_arrays` makes one."""

    inputs: Array
    # Class numbers from 0, shaped (rows,); or values to regress on, shaped (rows, outputs).
    targets: np.ndarray
    split: Split
    scale: Scale = "range"
    label: str = ""
    # The word before "Classification" in the thesis's Table 5.1.
    kind: Literal["", "Boolean", "Image"] = ""

    @property
    def is_classification(self) -> bool:
        return self.targets.ndim == 1

    @property
    def outputs(self) -> int:
        return int(self.targets.max()) + 1 if self.is_classification else self.targets.shape[1]

    @property
    def folds(self) -> int:
        return self.split.count if isinstance(self.split, Folds) else 1

    @cached_property
    def digest(self) -> str:
        contents = hashlib.sha256(np.ascontiguousarray(self.inputs, dtype="<f8").data)
        contents.update(np.ascontiguousarray(self.targets, dtype="<f8").data)
        rules = type(self.split).__name__, astuple(self.split), self.scale
        return digest(contents.hexdigest(), self.inputs.shape, self.targets.shape, rules)

    def describe(self) -> dict[str, Any]:
        """The facts of the thesis's Table 5.1. With folds, the sizes are those of the first."""
        training, test = self.partition(0, Instance())
        task = "classification" if self.is_classification else "regression"
        return {
            "task": task,
            "type": f"{self.kind} {task.title()}".strip(),
            "rows": len(self.inputs),
            "training_rows": len(training),
            "test_rows": len(test),
            "attributes": self.inputs.shape[1],
            "classes": self.outputs if self.is_classification else None,
            "outputs": self.outputs,
        }

    def partition(self, fold: int, instance: Instance) -> tuple[IntArray, IntArray]:
        groups = self.targets if self.is_classification else np.zeros(len(self.inputs), dtype=int)
        return self.split.draw(groups, fold, instance.rng("split"))

    def draw(self, fold: int, instance: Instance) -> tuple[Rows, Rows]:
        """The training rows and the test rows of one run."""
        training, test = self.partition(fold, instance)
        # The thesis fits the range on the whole set. That leak stays with its own splits only.
        fitted = slice(None) if isinstance(self.split, Listed) else training
        scale_inputs = _scaler(self.inputs[fitted], self.scale)
        encode = (
            self._one_hot if self.is_classification else _scaler(self.targets[fitted], self.scale)
        )

        def scaled(rows: IntArray) -> Rows:
            inputs, targets = scale_inputs(self.inputs[rows]), encode(self.targets[rows])
            return Rows(inputs, targets, self.is_classification)

        return scaled(training), scaled(test)

    def _one_hot(self, classes: np.ndarray) -> Array:
        return (classes[:, None] == np.arange(self.outputs)).astype(float)


def _scaler(sample: Array, scale: Scale) -> Callable[[Array], Array]:
    """A map, in place, that suits the sample's columns. One that is constant there becomes 0."""
    if scale == "none":
        return lambda table: table
    low, high = sample.min(axis=0), sample.max(axis=0)
    centre: Array = high / 2 + low / 2
    width: Array = high / 2 - low / 2
    if scale == "standard":
        centre, width = sample.mean(axis=0), sample.std(axis=0)
    width[low == high] = np.inf
    return lambda table: np.divide(np.subtract(table, centre, out=table), width, out=table)
