"""A data set as it was loaded, and the scaled rows that one run trains and tests on."""

import hashlib
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.base.digest import digest
from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance
from optlearn.learning.datasets.preparation import Preparation, Scale
from optlearn.learning.datasets.schema import Schema, numeric_attributes
from optlearn.learning.datasets.splits import (
    Balanced,
    Folds,
    Fraction,
    Leading,
    Listed,
    Split,
    Whole,
)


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

    @property
    def class_weights(self) -> Array:
        """For each row, so that every class present weighs the same and the mean is 1."""
        counts = self.targets.sum(axis=0)
        return len(self) / (np.count_nonzero(counts) * (self.targets @ counts))

    def divide(self, share: float, rng: np.random.Generator) -> tuple["Rows", "Rows"]:
        """This share of each class to fit on, and the rest to validate on."""
        groups = self.targets.argmax(axis=1) * self.is_classification
        rest, held = Fraction(share).draw(groups, 0, rng)
        if not len(held):
            raise InputError(f"{len(self)} training rows leave none to validate on")
        return self[rest], self[held]

    def score(self, outputs: Array, is_balanced: bool = False) -> float:
        """Accuracy from 0 to 1, or mean squared error for regression."""
        if self.is_classification:
            is_right = outputs.argmax(axis=1) == self.targets.argmax(axis=1)
            return float(np.mean(is_right * self.class_weights if is_balanced else is_right))
        return float(np.mean(np.square(outputs - self.targets)))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Unscaled rows with the rules to split and scale them. `from_arrays` makes one."""

    inputs: Array  # NaN is a gap, which each run fills from its training rows
    # Class numbers from 0, shaped (rows,); or values to regress on, shaped (rows, outputs).
    targets: np.ndarray
    split: Split
    scale: Scale = "range"
    label: str = ""
    # The word before "Classification" in the thesis's Table 5.1.
    kind: Literal["", "Boolean", "Image"] = ""
    # The names of columns and classes. Without them, they are numbered.
    names: Schema | None = None
    # What the user should know of how it was read.
    notices: tuple[str, ...] = ()

    @cached_property
    def schema(self) -> Schema:
        classes = tuple(range(self.outputs)) if self.is_classification else ()
        return self.names or Schema(numeric_attributes(self.inputs.shape[1]), classes=classes)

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

    @cached_property
    def identity(self) -> str:
        """What runs' seeds come from. A test file is no part of it, so it changes no fit."""
        return self.all_for_training().digest if isinstance(self.split, Leading) else self.digest

    def all_for_training(self) -> "Dataset":
        """Every row trains, except those of a test file."""
        rows = slice(self.split.training if isinstance(self.split, Leading) else None)
        return replace(self, inputs=self.inputs[rows], targets=self.targets[rows], split=Whole())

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
            "class_names": list(self.schema.classes),
            "splits_vary": isinstance(self.split, Balanced | Fraction | Folds),
        }

    def partition(self, fold: int, instance: Instance) -> tuple[IntArray, IntArray]:
        groups = self.targets if self.is_classification else np.zeros(len(self.inputs), dtype=int)
        return self.split.draw(groups, fold, instance.rng("split"))

    def draw(self, fold: int, instance: Instance) -> tuple[Rows, Rows, Preparation]:
        """The training rows and the test rows of one run, and how they were filled and scaled."""
        training, test = self.partition(fold, instance)
        # The thesis fits the range on the whole set. That leak stays with its own splits only.
        seen = slice(None) if isinstance(self.split, Listed) else training
        preparation = Preparation.of(self.inputs[seen], self.targets[seen], self.schema, self.scale)
        encode = self._one_hot if self.is_classification else preparation.targets.apply

        def prepared(rows: IntArray) -> Rows:
            inputs, targets = preparation.prepare(self.inputs[rows]), encode(self.targets[rows])
            return Rows(inputs, targets, self.is_classification)

        return prepared(training), prepared(test), preparation

    def _one_hot(self, classes: np.ndarray) -> Array:
        return (classes[:, None] == np.arange(self.outputs)).astype(float)
