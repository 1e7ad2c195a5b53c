"""Another table, encoded as the one that a model was trained on: a test file, or new rows."""

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError, unknown
from optlearn.learning.datasets.arrays import number_by_appearance
from optlearn.learning.datasets.columns import Mark, as_numbers, is_missing, rough_number
from optlearn.learning.datasets.schema import Attribute, Schema
from optlearn.learning.datasets.table import Column, TextTable, plain_spelling

_MOST_LISTED = 20


def matching_columns(table: TextTable, names: list[str]) -> list[Column]:
    """In the order of the names. All that are lacking are named at once."""
    exact = {column.name for column in table.columns}
    if lacking := [name for name in names if name not in exact and not table.places_of(name)]:
        has = _listing([column.name for column in table.columns])
        noun = "column" if len(lacking) == 1 else "columns"
        raise InputError(f"it lacks the {noun} {_listing(lacking)}. It has {has}")
    return [table.columns[table.find(name)] for name in names]


def encode(schema: Schema, columns: list[Column], mark: Mark) -> Array:
    """The inputs, with NaN for what is missing."""
    pairs = zip(schema.attributes, columns, strict=True)
    return schema.encode([values_of(attribute, column, mark) for attribute, column in pairs])


def values_of(attribute: Attribute, column: Column, mark: Mark) -> Array:
    """Numbers, or the numbers of categories."""
    is_present = ~is_missing(column, attribute.is_stated)
    values, present = np.full(len(is_present), np.nan), column.only(is_present)
    if attribute.categories and is_present.any():
        values[is_present] = _category_numbers(attribute.categories, present)
    elif is_present.any():
        numbers = as_numbers(present, mark, "remove the row")
        if numbers is None:
            raise InputError(
                f"{present.at(0)}: '{present.cells[0][:40]}' is not a number, as the training "
                "rows' values were"
            )
        values[is_present] = numbers
    return values


def _category_numbers(categories: tuple[str, ...], column: Column) -> np.ndarray:
    """A category is known as written, or in another spelling that fits no other: Male for male,
    and 2007.0 for 2007."""
    exact = {category: number for number, category in enumerate(categories)}
    alike: dict[object, int | None] = {}
    for number, category in enumerate(categories):
        alike[_meaning(category)] = None if _meaning(category) in alike else number
    texts, places = number_by_appearance(column.cells)
    numbers = [exact.get(text, alike.get(_meaning(text))) for text in texts]
    if new := [text for text, number in zip(texts, numbers, strict=True) if number is None]:
        place = column.at(int(np.argmax(places == numbers.index(None))))
        others = f" Also new: {_listing(new[1:])}." if new[1:] else ""
        message = unknown("category", new[0][:80], categories[:_MOST_LISTED])
        raise InputError(f"{place}: {message} No training row had it.{others}")
    return np.array(numbers)[places]


def _meaning(text: str) -> object:
    number = rough_number(text)
    return plain_spelling(text) if number is None else number


def _listing(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(f"'{name[:80]}'" for name in names[:_MOST_LISTED]) + more
