"""Noticing what would be misread without a word: a header that is the first row of data, and
columns that only identify rows. In a file sorted by class, those give the class away."""

import re
from collections.abc import Sequence

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.base.errors import InputError
from optlearn.base.tables.columns import MISSING, rough_number
from optlearn.base.tables.table import Column, TextTable, default_name, default_place

_ROWS_TO_SAMPLE = 1000


_ID_NAME = re.compile(r"(?i:unnamed.*|(.*[ _])?id|index|row|no\.?|#)|.*[a-z.-](Id|ID)")
_FEWEST_ROWS = 5
# With fewer, a measured attribute may be in order, or free of repeats, by chance.
_ROWS_TO_BE_SURE = 12
_MOST = 0.8


def refuse_data_as_header(table: TextTable, target: str) -> None:
    """A header that has a proper name for the target is trusted, whatever else it holds."""
    found = [table.columns[place] for place in table.places_of(target)]
    if any(_vote(column) < 0 and rough_number(column.name) is None for column in found):
        return
    if _starts_with_data(table.columns):
        raise InputError(
            "it seems to have no header, as its first row looks like the rest. Set 'header: false' "
            f"and name the columns '{default_name(0)}' to '{default_name(len(table.columns) - 1)}',"
            " or if that row does hold names, set 'header: true'"
        )


def _starts_with_data(columns: Sequence[Column]) -> bool:
    numbers = [value for column in columns if (value := rough_number(column.name)) is not None]
    steps = set(np.diff(numbers).tolist())
    # pandas calls columns 0, 1, 2, and people call them by years or wavelengths.
    is_series = len(numbers) > 2 and len(steps) == 1 and min(steps) > 0
    return not is_series and sum(map(_vote, columns)) > 0


def _vote(column: Column) -> float:
    """Positive if the column's name is like its cells, negative if not, and 0 for no telling."""
    name = column.name
    if name.casefold() in MISSING or default_place(name) is not None:
        return 0
    cells = [cell for cell in column.cells[:_ROWS_TO_SAMPLE] if cell.casefold() not in MISSING]
    values = [value for cell in cells if (value := rough_number(cell)) is not None]
    if not values or len(values) < len(cells):
        return 1 if name in cells else -1 if 2 * len(set(cells)) <= len(cells) else 0
    if (number := rough_number(name)) is None:
        return -np.inf  # a word above numbers settles it
    low, high = min(values), max(values)
    return 1 if 2 * low - high <= number <= 2 * high - low else -1


def check_identifier(name: str, values: Array, classes: IntArray | None) -> str | None:
    """Refuse a column that numbers the rows, if its name or the classes confirm it. Where it could
    be an attribute, such as a year, return a warning."""
    if len(values) < _FEWEST_ROWS or not (values == values.round()).all():
        return None
    is_distinct, is_many = len(np.unique(values)) == len(values), len(values) >= _ROWS_TO_BE_SURE
    # The rows may have been shuffled after they were numbered.
    fills_range = is_many and len(values) >= _MOST * (np.ptp(values) + 1)
    rises = is_many and bool((np.diff(values) > 0).all())
    has_gaps = rises and (2 * len(values) > np.ptp(values) or default_place(name) is not None)
    identifies = is_distinct and (
        _counts(values) or fills_range or has_gaps or _ID_NAME.fullmatch(name)
    )
    way_out = "List it under 'drop', or if it is an attribute, under 'keep'"
    if is_row_number(name, values):
        raise InputError(f"column '{name}' only counts the rows. {way_out}")
    if identifies and _sorts_classes(values, classes):
        raise InputError(
            f"column '{name}' only counts the rows, and so gives their class away. {way_out}"
        )
    if identifies or rises or (is_many and _counts(values)):
        return f"Column '{name}' seems only to number the rows, which flatters a model. {way_out}."
    return None


def is_row_number(name: str, values: Array) -> bool:
    """Both by its name and by its values."""
    is_named = _ID_NAME.fullmatch(name) or default_place(name) is not None
    return bool(is_named) and len(values) >= _FEWEST_ROWS and bool((np.diff(values) == 1).all())


def _counts(values: Array) -> bool:
    """Up or down in even steps, perhaps with gaps, or starting again for each group."""
    steps = np.diff(values)
    step = np.sort(steps)[len(steps) // 2]
    return step != 0 and (steps == step).mean() >= (_MOST if len(values) >= _ROWS_TO_BE_SURE else 1)


def _sorts_classes(values: Array, classes: IntArray | None) -> bool:
    """Whether in this column's order the class changes under a third as often as by chance."""
    if classes is None or len(values) < _ROWS_TO_BE_SURE:
        return False
    changes = np.diff(classes[values.argsort()]) != 0
    by_chance = 1 - np.square(np.bincount(classes) / len(classes)).sum()
    return bool(changes.mean() < by_chance / 3)
