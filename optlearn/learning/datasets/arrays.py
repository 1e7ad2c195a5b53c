"""A user's arrays as a data set."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from optlearn.base.arrays import Array, IntArray
from optlearn.base.errors import InputError, refuse_large_state
from optlearn.base.settings import settings_of
from optlearn.base.tables.columns import number_by_appearance
from optlearn.learning.datasets.dataset import Dataset, Scale
from optlearn.learning.datasets.schema import Label, Schema, numeric_attributes
from optlearn.learning.datasets.splits import Folds, Fraction, Split

Task = Literal["auto", "classification", "regression"]
Share = Annotated[float, Field(gt=0, lt=1)]
FoldCount = Annotated[int, Field(ge=2)]

_DEFAULT_FRACTION = 0.7
# More whole numbers than this in a target are taken for a quantity.
_MAX_INFERRED_CLASSES = 20


def from_arrays(
    inputs: ArrayLike,
    targets: ArrayLike,
    *,
    task: Task = "auto",
    train_fraction: Share | None = None,
    folds: FoldCount | None = None,
    scale: Scale = "range",
) -> Dataset:
    """A data set from (rows, attributes) numbers, and a class or values to predict for each row.

    Each run draws a split that keeps the classes' shares, and scales by its training rows.
    """
    known = settings_of(from_arrays)
    task, scale = known["task"].check(task), known["scale"].check(scale)
    fraction, folds = known["train_fraction"].check(train_fraction), known["folds"].check(folds)
    table = _finite(inputs, "inputs")
    columns = table.shape[1] if table.ndim == 2 else 0
    attributes = numeric_attributes(columns, list(getattr(inputs, "columns", ())))
    return assemble(table, np.asarray(targets), Schema(attributes), task, fraction, folds, scale)


def assemble(
    table: Array,
    goal: np.ndarray,
    schema: Schema,
    task: Task,
    fraction: float | None,
    folds: int | None,
    scale: Scale,
) -> Dataset:
    """Decide the task and the split."""
    split = _split(fraction, folds)
    if table.ndim != 2 or not table.shape[1] or len(table) < 2:
        raise InputError(
            f"inputs must have shape (rows, attributes), with two rows or more, not {table.shape}"
        )
    if goal.ndim not in (1, 2) or len(goal) != len(table) or not goal.size:
        raise InputError(f"targets must have shape ({len(table)},), not {goal.shape}")
    if folds and folds > len(table):
        raise InputError(f"{folds} folds need as many rows, and there are {len(table)}")
    goal = goal.reshape(len(table), -1)
    if task == "classification" or (task == "auto" and _are_classes(goal)):
        classes, numbers = _classes(goal)
        return Dataset(table, numbers, split, scale, names=replace(schema, classes=classes))
    return Dataset(table, _finite(goal, "targets"), split, scale, names=schema)


def _split(fraction: float | None, folds: int | None) -> Split:
    if fraction and folds:
        raise InputError("give 'train_fraction' or 'folds', not both")
    return Folds(folds) if folds else Fraction(fraction or _DEFAULT_FRACTION)


def _finite(values: ArrayLike, role: str) -> Array:
    try:
        array = np.asarray(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{role} must be numbers: {error}") from None
    if array.ndim and not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(f"{role}{place} is {array[tuple(place)]}: fill it in or remove the row")
    return array


def _are_classes(targets: np.ndarray) -> bool:
    if targets.dtype.kind not in "iuf":
        return True
    distinct = np.unique(targets)
    is_few = len(distinct) <= min(_MAX_INFERRED_CLASSES, max(2, len(targets) // 2))
    return targets.shape[1] == 1 and is_few and bool((distinct == distinct.round()).all())


def _classes(targets: np.ndarray) -> tuple[tuple[Label, ...], IntArray]:
    if targets.shape[1] != 1:
        raise InputError(f"classes must be one label a row, not shape {targets.shape}")
    names, numbers = number_by_appearance(targets[:, 0])
    for number, name in enumerate(names):
        if name is None or (str(name) in ("nan", "<NA>") and not isinstance(name, str)):
            row = np.argmax(numbers == number)
            raise InputError(f"targets[{row}] is missing: fill it in or remove the row")
    if len(names) == 1:
        raise InputError(f"the target is '{names[0]}' in every row: it needs two classes or more")
    if len(names) == len(numbers):
        raise InputError(
            "every row has a class of its own: choose another target, or set 'task: regression'"
        )
    refuse_large_state(
        len(names) * len(numbers),
        f"a target of {len(names):,} classes in {len(numbers):,} rows",
        "If it is a quantity, set 'task: regression'.",
    )
    return tuple(map(_label, names)), numbers


def _label(value: Any) -> Label:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, str | int | float) else str(value)
