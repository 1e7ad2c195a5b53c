"""Noticing that what was taken for a header is the first row of data."""

from collections.abc import Sequence

import numpy as np

from optlearn.base.errors import InputError
from optlearn.learning.datasets.columns import MISSING, rough_number
from optlearn.learning.datasets.table import Column, TextTable, default_name, default_place

_ROWS_TO_SAMPLE = 1000


def refuse_data_as_header(table: TextTable, target: str) -> None:
    """A header that has a proper name for the target is trusted, whatever else it holds."""
    found = [table.columns[place] for place in table.places_of(target)]
    if any(_vote(column) < 0 and rough_number(column.name) is None for column in found):
        return
    if starts_with_data(table.columns):
        raise InputError(
            "it seems to have no header, as its first row looks like the rest. Set 'header: false' "
            f"and name the columns '{default_name(0)}' to '{default_name(len(table.columns) - 1)}',"
            " or if that row does hold names, set 'header: true'"
        )


def starts_with_data(columns: Sequence[Column]) -> bool:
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
