"""The user's own table as a data set."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError, naming
from optlearn.base.tables.columns import (
    as_categories,
    as_numbers,
    decimal_mark,
    is_missing,
    refuse_missing,
)
from optlearn.base.tables.misreadings import check_identifier, refuse_data_as_header
from optlearn.base.tables.reading import read_table, stem
from optlearn.base.tables.table import Column, Mark, TextTable, listing
from optlearn.learning.datasets import new_rows
from optlearn.learning.datasets.arrays import FoldCount, Share, Task, assemble
from optlearn.learning.datasets.dataset import Dataset, Scale
from optlearn.learning.datasets.schema import Attribute, Missing, Schema
from optlearn.learning.datasets.splits import Leading

_WAY_OUT_OF_GAPS = (
    "Set 'missing: impute' to fill such cells from the training rows, or 'missing: drop' to leave "
    "their rows out. If it is a category, list the column under 'categorical'."
)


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
    missing: Missing = "refuse",
    header: bool | None = None,
    keep: tuple[str, ...] = (),
    sheet: str | None = None,
    test_path: Path | None = None,
) -> Dataset:
    """Your own table, as text, a workbook or Parquet. `target` is the column to predict."""
    if test_path and (folds or train_fraction):
        raise InputError("'test_path' holds the test rows, so give no 'folds' or 'train_fraction'")
    read = partial(read_table, known_name=target, has_header=header is not False, sheet=sheet)
    read = partial(read, encodings=[encoding] if encoding else [])
    with naming(path):
        table = read(path)
        if header is None:
            refuse_data_as_header(table, target)
        goal = table.find(target)
        dropped, stated, kept = (set(map(table.find, each)) for each in (drop, categorical, keep))
        if goal in dropped:
            raise InputError(f"the target '{target}' is also under 'drop'")
        places = [i for i in range(len(table.columns)) if i not in dropped and i != goal]
        if not places:
            raise InputError("no column is left to predict from")
        places.append(goal)
        is_stated = [place in stated for place in places]
        columns, notices = _whole_rows([table.columns[i] for i in places], is_stated, missing)
        is_text = [*is_stated[:-1], is_stated[-1] or task == "classification"]
        unstated = [column for column, text in zip(columns, is_text, strict=True) if not text]
        mark = decimal or decimal_mark(unstated, table.delimiter)
        targets = _target(columns[-1], mark, task, is_stated[-1])
        attributes, values = zip(*_attributes(columns[:-1], is_stated[:-1], mark), strict=True)
        unnamed = table.unnamed_width if header is False else 0
        schema = Schema(attributes, columns[-1].name, missing=missing, unnamed_columns=unnamed)
        schema = replace(schema, decimal=mark, delimiter=table.delimiter, encoding=encoding)
        inputs = schema.encode(values)
        dataset = assemble(inputs, targets, schema, task, train_fraction, folds, scale)
        for place, attribute, numbers in zip(places, attributes, values, strict=False):
            if not attribute.categories and place not in kept:
                notices += _identifier_notices(attribute.name, numbers, dataset)
    notices += _lone_class_notices(dataset)
    notices = [f"{path.name}: {notice}" for notice in (*table.notices, *notices)]
    dataset = replace(dataset, label=stem(path), notices=tuple(notices))
    if test_path:
        with naming(test_path):
            return _with_test_rows(dataset, test_path, read, decimal, is_stated[-1])
    return dataset


def _whole_rows(
    columns: list[Column], is_stated: list[bool], missing: Missing
) -> tuple[list[Column], list[str]]:
    """The columns, of which the last is the target, without the rows that cannot be used."""
    gaps = np.array(list(map(is_missing, columns, is_stated)))
    if missing == "refuse":
        for column, column_gaps in zip(columns, gaps, strict=True):
            refuse_missing(column, column_gaps, _WAY_OUT_OF_GAPS)
    # A line with one cell, such as a note below the table, is no row to fill in.
    is_bare = gaps[:-1].all(axis=0) & (len(columns) > 2)
    is_lost = np.asarray(gaps.any(axis=0) if missing == "drop" else gaps[-1] | is_bare)
    worst = columns[gaps.sum(axis=1).argmax() if missing == "drop" else -1].name
    if is_lost.all():
        raise InputError(f"no row is left: each has a gap, most often in column '{worst}'")
    notices = []
    if lost := is_lost.sum():
        cause = f"a gap, most often in '{worst}'" if missing == "drop" else f"no '{worst}'"
        cause += ", or nothing else" if missing != "drop" and (is_bare & ~gaps[-1]).any() else ""
        notices.append(f"Rows left out for having {cause}: {lost:,} of {len(is_lost):,}.")
    counts = zip(columns, gaps[:, ~is_lost].sum(axis=1).tolist(), strict=True)
    if filled := [f"{count:,} in '{column.name}'" for column, count in counts if count]:
        some = ", ".join(filled[:8]) + (" and others" if filled[8:] else "")
        notices.append(f"Gaps filled from the training rows: {some}.")
    return [column.only(~is_lost) for column in columns], notices


def _target(column: Column, mark: Mark | None, task: Task, is_stated: bool) -> np.ndarray:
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


def _attributes(
    columns: list[Column], is_stated: list[bool], mark: Mark | None
) -> list[tuple[Attribute, Array]]:
    """One message names all the columns that cannot be read, to save the user a round for each."""
    found, refusals = [], {}
    for column, stated in zip(columns, is_stated, strict=True):
        try:
            found.append(_attribute(column, mark, stated))
        except InputError as error:
            refusals[column.name] = error
    if refusals:
        first, *others = refusals
        also = f". Other columns that cannot be read as they are: {listing(others)}"
        raise InputError(f"{refusals[first]}{also if others else ''}")
    return found


def _attribute(column: Column, mark: Mark | None, is_stated: bool) -> tuple[Attribute, Array]:
    """Its numbers, or its categories' numbers, with NaN for the gaps."""
    is_present = ~is_missing(column, is_stated)
    if not is_present.any():
        raise InputError(f"column '{column.name}' has no values: list it under 'drop'")
    present, values = column.only(is_present), np.full(len(is_present), np.nan)
    way_out = "list the column under 'drop' or 'categorical'"
    if not is_stated and (numbers := as_numbers(present, mark, way_out)) is not None:
        values[is_present] = numbers
        return Attribute(column.name), values
    categories, values[is_present] = as_categories(present, is_stated)
    return Attribute(column.name, tuple(categories), is_stated), values


def _identifier_notices(name: str, values: Array, dataset: Dataset) -> list[str]:
    is_present = ~np.isnan(values)
    # A table's only attribute is meant as one, even if it counts: a dose of 1, 2, 3, ...
    has_others = len(dataset.schema.attributes) > 1
    classes = dataset.targets[is_present] if dataset.is_classification and has_others else None
    notice = check_identifier(name, values[is_present], classes)
    return [notice] if notice and has_others else []


def _lone_class_notices(dataset: Dataset) -> list[str]:
    counts = np.bincount(dataset.targets) if dataset.is_classification else ()
    lone = [str(name) for name, n in zip(dataset.schema.classes, counts, strict=True) if n == 1]
    return [f"Classes with only one row, perhaps misspelt: {listing(lone)}."] if lone else []


def _with_test_rows(
    dataset: Dataset,
    path: Path,
    read: Callable[[Path], TextTable],
    decimal: Mark | None,
    has_stated_classes: bool,
) -> Dataset:
    table, schema = read(path), dataset.schema
    goal = Attribute(schema.target, tuple(map(str, schema.classes)), has_stated_classes)
    wanted = [*schema.attributes, goal]
    columns = new_rows.matching_columns(table, [attribute.name for attribute in wanted])
    columns, notices = _whole_rows(columns, [each.is_stated for each in wanted], schema.missing)
    numeric = [column for column, each in zip(columns, wanted, strict=True) if not each.categories]
    mark = decimal or new_rows.mark_like(schema, table, numeric, "write it as in 'path'")
    targets = new_rows.values_of(goal, columns[-1], mark)
    targets = targets.astype(int) if dataset.is_classification else targets[:, None]
    return replace(
        dataset,
        inputs=np.concatenate([dataset.inputs, new_rows.encode(schema, columns[:-1], mark)]),
        targets=np.concatenate([dataset.targets, targets]),
        split=Leading(len(dataset.inputs)),
        notices=(*dataset.notices, *(f"{path.name}: {n}" for n in (*table.notices, *notices))),
    )
