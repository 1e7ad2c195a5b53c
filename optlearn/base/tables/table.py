"""A table as named columns of text, whatever kind of file it came from."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from optlearn.base.arrays import IntArray
from optlearn.base.errors import InputError, first_few, unknown

MAX_BYTES = 500 * 10**6
MAX_CELLS = 100 * 10**6
MOST_LISTED = 20
TEXT = np.dtypes.StringDType()

Mark = Literal[".", ","]


class NoRows(InputError):
    """A table with a header alone."""


class TypedFraction(str):
    """The text of a cell that its file holds as a number: its point is a decimal one."""


class Column(NamedTuple):
    name: str
    cells: np.ndarray
    lines: IntArray
    unit: str = "line"  # what `lines` counts
    mark: Mark | None = None  # if it is certain, whatever the rest of the table uses

    def at(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}, column '{self.name}'"

    def only(self, rows: np.ndarray) -> "Column":
        return self if rows.all() else self._replace(cells=self.cells[rows], lines=self.lines[rows])


@dataclass(frozen=True)
class TextTable:
    columns: list[Column]
    delimiter: str = ""
    # What the reader decided for the user, such as which sheet to take.
    notices: tuple[str, ...] = ()
    # What training has no use for, and predictions keep: the lines of rows with nothing in them,
    # and the names that R gives to rows.
    empty_rows: tuple[int, ...] = ()
    row_names: tuple[str, ...] = ()

    @property
    def unnamed_width(self) -> int:
        """Of a table with no header. Its empty columns are not among `columns`, but count."""
        return (default_place(self.columns[-1].name) or 0) + 1

    def places_of(self, name: str) -> list[int]:
        """The columns of this name, or if there are none, of this name in another spelling."""
        names = [column.name for column in self.columns]
        places = [i for i, other in enumerate(names) if other == name]
        wanted = plain_spelling(name)
        return places or [i for i, other in enumerate(names) if plain_spelling(other) == wanted]

    def find(self, name: str) -> int:
        places = self.places_of(name)
        if len(places) > 1:
            raise InputError(f"{len(places)} columns are called '{name}': rename all but one")
        if not places:
            names = [column.name for column in self.columns]
            shown = names if len(names) <= 40 else [*names[:20], *names[-20:]]
            raise InputError(" ".join([unknown("column", name, shown), *self.notices]))
        return places[0]


def plain_spelling(text: str) -> str:
    """Text without what people vary: case, spacing, the form of letters, a final stop."""
    words = unicodedata.normalize("NFKC", text).replace("_", " ").split()
    return " ".join(words).casefold().removesuffix(".")


def default_name(place: int) -> str:
    return f"column {place + 1}"


def default_place(name: str) -> int | None:
    """The place that such a name stands for, or None for a proper name."""
    found = re.fullmatch(r"column (\d{1,9})", name, re.IGNORECASE)
    return int(found[1]) - 1 if found else None


def listing(names: list[str]) -> str:
    return first_few([f"'{name[:80]}'" for name in names], MOST_LISTED)


def refuse_many_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"it has more than the limit of {MAX_CELLS:,} cells: use a sample of it")


def refuse_many_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES // 10**6} MB: use a sample of it")
