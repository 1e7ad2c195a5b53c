"""Another table, encoded as the one that a model was trained on: a test file, or new rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError, unknown
from optlearn.base.tables.columns import (
    as_numbers,
    decimal_mark,
    is_missing,
    meaning_of,
    number_by_appearance,
)
from optlearn.base.tables.reading import read_table
from optlearn.base.tables.table import (
    MOST_LISTED,
    Column,
    Mark,
    TextTable,
    default_name,
    default_place,
    listing,
    plain_spelling,
)
from optlearn.base.text import UNICODE
from optlearn.learning.datasets.schema import Attribute, Schema


def read_like(
    schema: Schema, path: Path, encoding: str | None = None, sheet: str | None = None
) -> TextTable:
    """New rows, which have a header if the training rows had one."""
    known_name = schema.attributes[0].name
    encodings = [encoding] if encoding else [*UNICODE, schema.encoding] if schema.encoding else []
    if not schema.has_names:
        table = read_table(path, known_name, False, encodings, sheet)
        if plain_spelling(known_name) not in (plain_spelling(c.cells[0]) for c in table.columns):
            return named_by_place(schema, table)
    return read_table(path, known_name, True, encodings, sheet)


def mark_like(schema: Schema, table: TextTable, numeric: list[Column], advice: str) -> Mark | None:
    """What 1.250 meant in training, it means here, unless another delimiter casts doubt on it."""
    is_alike = table.delimiter == schema.delimiter or not table.delimiter
    known = schema.decimal if is_alike else None
    return decimal_mark(numeric, table.delimiter, advice, known, schema.decimal == ",")


def named_by_place(schema: Schema, table: TextTable) -> TextTable:
    """Columns without names are the attributes alone, or those of the training file with or
    without its target. Any other count could be misread."""
    names = [attribute.name for attribute in schema.attributes]
    whole = [default_name(place) for place in range(schema.unnamed_columns)]
    layouts = [whole, [name for name in whole if name != schema.target], names]
    by_width = {len(layout): layout for layout in layouts if layout}
    if (layout := by_width.get(table.unnamed_width)) is None:
        raise InputError(
            f"it has {table.unnamed_width} columns without names, where the model takes "
            f"{' or '.join(map(str, sorted(by_width)))}. It reads {listing(names)}"
        )
    renamed = [each._replace(name=layout[default_place(each.name) or 0]) for each in table.columns]
    return replace(table, columns=renamed)


def matching_columns(table: TextTable, names: list[str]) -> list[Column]:
    """In the order of the names. All that are lacking are named at once."""
    exact = {column.name for column in table.columns}
    if lacking := [name for name in names if name not in exact and not table.places_of(name)]:
        has = listing([column.name for column in table.columns])
        noun = "column" if len(lacking) == 1 else "columns"
        raise InputError(f"it lacks the {noun} {listing(lacking)}. It has {has}")
    return [table.columns[table.find(name)] for name in names]


def encode(schema: Schema, columns: list[Column], mark: Mark | None) -> Array:
    """The inputs, with NaN for what is missing."""
    pairs = zip(schema.attributes, columns, strict=True)
    return schema.encode([values_of(attribute, column, mark) for attribute, column in pairs])


def values_of(attribute: Attribute, column: Column, mark: Mark | None) -> Array:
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
    """A category is known as written, or in another spelling that fits no other."""
    exact = {category: number for number, category in enumerate(categories)}
    alike: dict[object, int | None] = {}
    for number, category in enumerate(categories):
        alike[meaning_of(category)] = None if meaning_of(category) in alike else number
    texts, places = number_by_appearance(column.cells)
    numbers = [exact.get(text, alike.get(meaning_of(text))) for text in texts]
    if new := [text for text, number in zip(texts, numbers, strict=True) if number is None]:
        place = column.at(int(np.argmax(places == numbers.index(None))))
        others = f" Also new: {listing(new[1:])}." if new[1:] else ""
        message = unknown("category", new[0][:80], categories[:MOST_LISTED])
        raise InputError(f"{place}: {message} No training row had it.{others}")
    return np.array(numbers)[places]
