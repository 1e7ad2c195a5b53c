"""A delimited text file as a header and cells, with the line that each row came from."""

import csv
import gzip
import io
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from optlearn.core.arrays import IntArray
from optlearn.core.errors import InputError, unknown
from optlearn.core.text import as_text

MAX_BYTES = 500 * 10**6
MAX_CELLS = 100 * 10**6

# By precedence: a file with semicolons may have commas in every row too.
_DELIMITERS = "\t;|,"
_ROWS_TO_SAMPLE = 200
_CELLS_AT_ONCE = 2**16

Line = tuple[int, list[str]]


class Column(NamedTuple):
    name: str
    cells: np.ndarray
    lines: IntArray

    def at(self, row: int) -> str:
        return f"line {self.lines[row]}, column '{self.name}'"


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    delimiter: str

    def find(self, name: str) -> int:
        """A column's place by its name, whatever the case or padding."""
        names = [column.name for column in self.columns]
        places = [i for i, other in enumerate(names) if other == name]
        places = places or [i for i, other in enumerate(names) if gist(other) == gist(name)]
        if len(places) > 1:
            raise InputError(f"{len(places)} columns are called '{name}': rename all but one")
        if not places:
            shown = names if len(names) <= 40 else [*names[:20], *names[-20:]]
            raise InputError(f"{unknown('column', name, shown)} The header must name it.")
        return places[0]


def read_table(path: Path, landmark: str | None = None, encoding: str | None = None) -> Table:
    """`landmark` is a column's name, which tells the header from a title above it."""
    data = _as_utf8(_read_bytes(path), encoding)
    delimiter, header_line = _layout(data, landmark)
    if data.count(delimiter.encode()) + data.count(b"\n") > MAX_CELLS:
        raise InputError(f"it has more than the limit of {MAX_CELLS:,} cells: use a sample of it")
    rows = (row for row in _rows(data, delimiter, strict=True) if row[0] >= header_line)
    _, header = next(rows)
    blocks, lines = [], []
    while block := list(islice(rows, _CELLS_AT_ONCE // len(header) + 1)):
        cells = [row if len(row) == len(header) else _fit(n, row, len(header)) for n, row in block]
        blocks.append(np.strings.strip(np.array(cells, dtype=np.dtypes.StringDType())))
        lines.append(np.array([line for line, _ in block]))
    if not blocks:
        raise InputError("it has a header but no rows")
    numbers, columns = np.concatenate(lines), []
    for place, name in enumerate(map(str.strip, header)):
        column = np.concatenate([block[:, place] for block in blocks])
        if name or (column != "").any():  # spreadsheets leave empty columns at the sides
            columns.append(Column(name or f"column {place + 1}", column, numbers))
    return Table(columns, delimiter)


def gist(text: str) -> str:
    """Text without what people vary: case, spacing, the form of letters, a final stop."""
    words = unicodedata.normalize("NFKC", text).replace("_", " ").split()
    return " ".join(words).casefold().removesuffix(".")


def _read_bytes(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            is_large = path.stat().st_size > MAX_BYTES
            data = b"" if is_large else file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', '') or error}") from None
    if is_large or len(data) > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES // 10**6} MB: use a sample of it")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("it is a workbook or a zip archive: save the sheet as CSV")
    return data


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    text = as_text(data, "save it as UTF-8, or set 'encoding'", encoding)
    return unicodedata.normalize("NFC", text).encode()


def _rows(data: bytes, delimiter: str, strict: bool) -> Iterator[Line]:
    """The rows that are not blank, each with the line it starts on."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader, line = csv.reader(text, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for row in reader:
            if "".join(row).strip():
                if strict and reader.line_num > line and _swallows_rows(row, delimiter):
                    raise csv.Error("a quoted value runs on through whole rows")
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"line {line}: {error}. Look for an unclosed quote") from None


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    """Whether a cell holds a line with a full row's delimiters, as after a stray quote."""
    lines = (line for cell in row for line in cell.splitlines()[1:])
    return any(line.count(delimiter) >= max(2, len(row) - 1) for line in lines)


def _fit(line: int, row: list[str], width: int) -> list[str]:
    if _width(row) > width:
        raise InputError(
            f"line {line} has {_width(row)} values, but the header has {width}: "
            "name every column, and put quotes around a value that holds the delimiter"
        )
    return row[:width] + [""] * (width - len(row))


def _width(row: list[str]) -> int:
    return max(place for place, cell in enumerate(row, 1) if cell.strip())


def _layout(data: bytes, landmark: str | None) -> tuple[str, int]:
    """The delimiter and the header's line. The header is the row that names the landmark,
    or else the first that is as wide as the data."""
    found = []
    for precedence, delimiter in enumerate(_DELIMITERS):
        sample = list(islice(_rows(data, delimiter, strict=False), _ROWS_TO_SAMPLE))
        # Counted from the end, so that a tie goes to the data and not to a title.
        widths = Counter(_width(row) for _, row in reversed(sample))
        usual = max(widths, key=widths.__getitem__, default=0)
        if usual > 1:
            named = _line_naming(landmark, sample)
            found += [(n != named, _width(row) < usual, precedence, n) for n, row in sample]
    if not found:
        raise InputError(
            "it needs a header and rows of two columns or more, "
            "separated by commas, semicolons, tabs or bars"
        )
    *_, precedence, line = min(found)
    return _DELIMITERS[precedence], line


def _line_naming(landmark: str | None, sample: list[Line]) -> int | None:
    """A number, or a word that recurs, may be a value, and the rows above it would be lost."""
    if landmark is None or not any(map(str.isalpha, landmark)):
        return None
    name = gist(landmark)
    lines = [line for line, row in sample if _width(row) > 1 and name in map(gist, row)]
    return lines[0] if len(lines) == 1 else None
