"""The user's own table as a data set."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError, refuse_large_state
from optlearn.learning.datasets.arrays import FoldCount, Share, Task, from_arrays
from optlearn.learning.datasets.columns import (
    Mark,
    as_categories,
    as_numbers,
    counts_rows,
    decimal_mark,
)
from optlearn.learning.datasets.dataset import Dataset, Scale
from optlearn.learning.datasets.table import Column, read_table


def csv_file(
    path: Path,
    target: str,
    task: Task = "auto",
    drop: tuple[str, ...] = (),
    categorical: tuple[str, ...] = (),
    train_fraction: Share | None = None,
    folds: FoldCount | None = None,
    scale: Scale = "range",
    decimal: Mark | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Your own table, with a header. `target` is the column to predict; text is one-hot encoded."""
    with naming(path):
        table = read_table(path, target, encoding)
        goal = table.find(target)
        dropped, stated = ({table.find(name) for name in names} for names in (drop, categorical))
        if goal in dropped:
            raise InputError(f"the target '{target}' is also under 'drop'")
        used = {i: column for i, column in enumerate(table.columns) if i not in dropped}
        if len(used) < 2:
            raise InputError("no column is left to predict from")
        texts = stated | {goal} if task == "classification" else stated
        unstated = [column for i, column in used.items() if i not in texts]
        mark = decimal or decimal_mark(unstated, table.delimiter)
        targets = _target(used.pop(goal), mark, task, goal in stated)
        inputs = _encode([_attribute(column, mark, i in stated) for i, column in used.items()])
        dataset = from_arrays(
            inputs, targets, task=task, train_fraction=train_fraction, folds=folds, scale=scale
        )
    return replace(dataset, label=stem(path))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before any message about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def _target(column: Column, mark: Mark, task: Task, is_stated: bool) -> np.ndarray:
    """Numbers, or the text of the classes."""
    if task != "classification" and not is_stated:
        values = as_numbers(column, mark, "if these are classes, set 'task: classification'")
        if values is not None:
            return values
    if task == "regression":
        raise InputError(
            f"{column.at(0)}: '{column.cells[0]}' is a category, and 'task: regression' needs "
            "a target of numbers"
        )
    as_categories(column, is_stated)
    return column.cells


def _attribute(column: Column, mark: Mark, is_stated: bool) -> np.ndarray:
    """Floats, or the numbers of categories as integers."""
    way_out = "list the column under 'drop' or 'categorical'"
    values = None if is_stated else as_numbers(column, mark, way_out)
    if values is None:
        return as_categories(column, is_stated)
    if counts_rows(column, values):
        raise InputError(
            f"column '{column.name}' only counts the rows. List it under 'drop', or rename it "
            "if it is an attribute"
        )
    return values


def _encode(attributes: list[np.ndarray]) -> Array:
    rows = len(attributes[0])
    widths = [1 if values.dtype == float else int(values.max()) + 1 for values in attributes]
    refuse_large_state(
        rows * sum(widths),
        f"a table of {rows:,} rows and, once text is one-hot encoded, {sum(widths):,} columns",
        "Drop the columns with most categories, or use a sample of the rows.",
    )
    inputs, first = np.zeros((rows, sum(widths))), 0
    for values, width in zip(attributes, widths, strict=True):
        if values.dtype == float:
            inputs[:, first] = values
        else:
            inputs[np.arange(rows), first + values] = 1.0
        first += width
    return inputs
