"""What a data set's numbers stand for, so that other rows can be encoded in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import refuse_large_state
from optlearn.base.tables.table import Mark, default_name, default_place

Missing = Literal["refuse", "drop", "impute"]
Label = str | bool | int | float


@dataclass(frozen=True)
class Attribute:
    """A column of numbers, or of these categories, which become a column of 0 and 1 each."""

    name: str
    categories: tuple[str, ...] = ()
    is_stated: bool = False  # listed under `categorical`, so that NA is a category

    @property
    def width(self) -> int:
        return len(self.categories) or 1


@dataclass(frozen=True)
class Schema:
    attributes: tuple[Attribute, ...]
    target: str = "target"
    classes: tuple[Label, ...] = ()
    missing: Missing = "refuse"
    # For a file with no header: how many columns it had, those that were dropped included.
    unnamed_columns: int = 0
    # How the table was written, where that was stated or could be seen.
    decimal: Mark | None = None
    delimiter: str = ""
    encoding: str | None = None

    @property
    def spans(self) -> list[slice]:
        """Each attribute's columns among the inputs."""
        ends = np.cumsum([0, *(attribute.width for attribute in self.attributes)]).tolist()
        return list(map(slice, ends, ends[1:]))

    @property
    def has_names(self) -> bool:
        return any(default_place(attribute.name) is None for attribute in self.attributes)

    def encode(self, columns: Sequence[Array]) -> Array:
        """From each attribute's numbers, or its categories' numbers. NaN is a missing value."""
        rows, spans = len(columns[0]), self.spans
        refuse_large_state(
            rows * spans[-1].stop,
            f"a table of {rows:,} rows and, once text is one-hot encoded, "
            f"{spans[-1].stop:,} columns",
            "Drop the columns with most categories, or use a sample of the rows.",
        )
        inputs = np.zeros((rows, spans[-1].stop))
        for attribute, values, span in zip(self.attributes, columns, spans, strict=True):
            if attribute.categories:
                known = np.flatnonzero(~np.isnan(values))
                inputs[known, span.start + values[known].astype(int)] = 1.0
                inputs[np.isnan(values), span] = np.nan
            else:
                inputs[:, span.start] = values
        return inputs


def numeric_attributes(count: int, names: Sequence[object] = ()) -> tuple[Attribute, ...]:
    """Named `column 1` and so on, unless each has a name of its own."""
    is_named = len(set(names)) == count and all(isinstance(name, str) for name in names)
    return tuple(Attribute(str(names[i]) if is_named else default_name(i)) for i in range(count))
