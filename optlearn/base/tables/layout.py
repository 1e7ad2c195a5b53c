"""Rows of cells as a table: which row is the header, and what stands above and beside the data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, dropwhile, islice
from typing import NamedTuple

import numpy as np

from optlearn.base.errors import InputError
from optlearn.base.tables.table import (
    TEXT,
    Column,
    Mark,
    NoRows,
    TextTable,
    TypedFraction,
    default_name,
    plain_spelling,
)

ROWS_TO_SAMPLE = 200
_CELLS_AT_ONCE = 2**16


class Line(NamedTuple):
    """A row of a file. A blank line has no cells."""

    number: int
    cells: list[str]

    @property
    def width(self) -> int:
        return max(place for place, cell in enumerate(self.cells, 1) if cell.strip())

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()


class Start(NamedTuple):
    """Where a table begins. Of two guesses, the lesser is the better."""

    lacks_name: bool  # the one that the caller knows a column by
    line: int


def usual_width(sample: Sequence[Line]) -> int:
    # Counted from the end, so that a tie goes to the data and not to a title.
    widths = Counter(line.width for line in reversed(sample))
    return max(widths, key=widths.__getitem__, default=0)


def find_start(sample: Sequence[Line], known_name: str | None, has_header: bool) -> Start:
    """The header is the row that has the known name, or else the first as wide as the data."""
    if has_header and (named := _line_naming(known_name, sample)):
        return Start(False, named.number)
    usual = usual_width(sample)
    if not has_header:  # the first row's last cells may be empty
        rows = (line for line in sample if len(line.cells) >= usual and not _is_title(line, usual))
        return Start(True, next(rows).number)
    first = next(place for place, line in enumerate(sample) if line.width >= usual)
    is_short_header = first > 0 and _has_row_names(sample[first - 1], sample[first:])
    if is_short_header and not all(map(_is_word, sample[first].cells)):
        first -= 1
    return Start(True, sample[first].number)


def as_table(lines: Iterator[Line], start: int, has_header: bool, unit: str = "line") -> TextTable:
    blank: list[Line] = []
    lines = _not_blank(dropwhile(lambda line: line.number < start, lines), blank)
    header = next(lines) if has_header else None
    sample = list(islice(lines, ROWS_TO_SAMPLE))
    if not sample:
        raise NoRows("it has a header but no rows")
    lines = chain(sample, lines)
    names = header.cells if header else [""] * max(len(line.cells) for line in sample)
    if header and _has_row_names(header, sample):
        row_names, *columns = _columns(lines, ["row", *names], unit)
        table = _without_row_names(row_names, columns)
    else:
        table = TextTable(list(_columns(lines, names, unit)))
    # `,,` is a row. A blank line is only spacing, unless an empty row would look just so.
    last = table.columns[0].lines[-1] if unit == "row" or len(names) == 1 else 0
    empty = (line.number for line in blank if len(line.cells) >= len(names) or line.number < last)
    return replace(table, empty_rows=tuple(empty))


def _not_blank(lines: Iterator[Line], blank: list[Line]) -> Iterator[Line]:
    for line in lines:
        if line.is_blank:
            blank.append(line)
        else:
            yield line


def _without_row_names(row_names: Column, columns: list[Column]) -> TextTable:
    notice = (
        "The header is one name short, as R writes it, so the first value of each row is "
        "taken for the row's name."
    )
    return TextTable(columns, notices=(notice,), row_names=tuple(row_names.cells.tolist()))


def _columns(lines: Iterator[Line], names: list[str], unit: str) -> Iterator[Column]:
    blocks, numbers, width = [], [], len(names)
    typed: set[int] = set()
    while block := list(islice(lines, _CELLS_AT_ONCE // width + 1)):
        cells = [row.cells if len(row.cells) == width else _fit(row, width, unit) for row in block]
        blocks.append(np.strings.strip(np.array(cells, dtype=TEXT)))
        numbers.append(np.array([line.number for line in block]))
        if unit == "row":  # of a workbook
            typed |= {
                i for row in cells for i, cell in enumerate(row) if type(cell) is TypedFraction
            }
    line_numbers = np.concatenate(numbers)
    for place, name in enumerate(map(str.strip, names)):
        column = np.concatenate([block[:, place] for block in blocks])
        if name or (column != "").any():  # spreadsheets leave empty columns at the sides
            mark: Mark | None = "." if place in typed else None
            yield Column(name or default_name(place), column, line_numbers, unit, mark)


def _fit(line: Line, width: int, unit: str) -> list[str]:
    if line.width > width:
        raise InputError(
            f"{unit} {line.number} has {line.width} values, but the header has {width}: "
            "name every column, and put quotes around a value that holds the delimiter"
        )
    return line.cells[:width] + [""] * (width - len(line.cells))


def _line_naming(known_name: str | None, sample: Sequence[Line]) -> Line | None:
    """A number, or a word that recurs, may be a value, and the rows above it would be lost."""
    if known_name is None or not _is_word(known_name):
        return None
    name = plain_spelling(known_name)
    lines = [line for line in sample if line.width > 1 and name in map(plain_spelling, line.cells)]
    return lines[0] if len(lines) == 1 else None


def _has_row_names(header: Line, rows: Sequence[Line]) -> bool:
    """R's write.table starts each row with a name of its own, and gives that column no header."""
    names = {line.cells[0].strip() for line in rows}
    return (
        len(header.cells) == header.width > 1
        and all(len(line.cells) == header.width + 1 for line in rows)
        and any(line.width > header.width for line in rows)
        and len(names) == len(rows)
        and all(name.isdigit() or _is_word(name) for name in names)
    )


def _is_title(line: Line, usual: int) -> bool:
    return line.width == 1 < usual and _is_word(line.cells[0])


def _is_word(text: str) -> bool:
    return any(map(str.isalpha, text))
