"""A user's file as a table. Its first bytes, not its name, say what kind it is.

Text has commas, semicolons, tabs, bars or spaces between its columns.
"""

import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from optlearn.base.errors import InputError
from optlearn.base.tables.layout import (
    ROWS_TO_SAMPLE,
    Line,
    Start,
    as_table,
    find_start,
    usual_width,
)
from optlearn.base.tables.table import (
    MAX_BYTES,
    TextTable,
    plain_spelling,
    refuse_many_bytes,
    refuse_many_cells,
)
from optlearn.base.tables.workbooks import read_parquet, read_workbook
from optlearn.base.text import as_text, without_fence

_ZIP, _PARQUET, _OLD_OFFICE = b"PK\x03\x04", b"PAR1\x15", b"\xd0\xcf\x11\xe0"


# By precedence: a file with semicolons may have commas in every row too.
_DELIMITERS = "\t;|, "
_MARKDOWN_RULE = re.compile(r" *:?-+:? *")
_OTHER_FORMATS = {
    "ARFF": re.compile(rb"(?:[ \t]*(?:%[^\r\n]*+)?[\r\n])*+\s*@relation\s", re.IGNORECASE),
    "LIBSVM": re.compile(rb"(?:[ \t]*(?:#[^\r\n]*+)?[\r\n])*+[-+\d.,e]+\s+(qid|\d+):\S+\s+\d+:"),
    "JSON": re.compile(rb'\s*(?:\[\s*)?\{\s*"'),
}


def read_table(
    path: Path,
    known_name: str | None = None,
    has_header: bool = True,
    encodings: Sequence[str] = (),
    sheet: str | None = None,
) -> TextTable:
    """`known_name` is that of a column. It tells the header from a title above it."""
    data = _read_bytes(path)
    if data.startswith(_ZIP):
        return read_workbook(data, known_name, has_header, sheet)
    if data.startswith(_OLD_OFFICE):
        raise InputError("it is an .xls workbook, or has a password: save it as .xlsx or CSV")
    if data.startswith(_PARQUET):
        return read_parquet(data)
    return _read_delimited(data, known_name, has_header, encodings)


def stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def _read_bytes(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            refuse_many_bytes(path.stat().st_size)
            data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', '') or error}") from None
    refuse_many_bytes(len(data))
    return data


def _read_delimited(
    data: bytes, known_name: str | None, has_header: bool, encodings: Sequence[str]
) -> TextTable:
    text = as_text(data, "save it as UTF-8, or set 'encoding'", *encodings)
    data = unicodedata.normalize("NFC", without_fence(text)).encode()
    del text
    for name, pattern in _OTHER_FORMATS.items():
        if pattern.match(data):
            raise InputError(f"it is in {name} format: convert it to CSV, Parquet or a workbook")
    delimiter, start = _layout(data, known_name, has_header)
    refuse_many_cells(data.count(delimiter.encode()) + data.count(b"\n"))
    table = as_table(_lines(data, delimiter, strict=True), start.line, has_header)
    return replace(table, delimiter=delimiter if table.columns[1:] else "")


def _layout(data: bytes, known_name: str | None, has_header: bool) -> tuple[str, Start]:
    """The first delimiter that gives a header with the known name, or else several columns."""
    starts: dict[str, Start] = {}
    for delimiter in _DELIMITERS:
        sample = list(islice(_lines(data, delimiter, strict=False), ROWS_TO_SAMPLE))
        if not sample:
            continue
        start = find_start(sample, known_name, has_header)
        # Under a header with the name, most rows may have only their first cell filled in.
        if usual_width(sample) > 1 or (delimiter != " " and not start.lacks_name):
            widths = {line.width for line in sample if line.number > start.line}
            # Spaces are in titles and names too, so they must give every row the same width.
            if delimiter != " " or len(widths) == 1 or not starts:
                starts[delimiter] = start
    best = min(starts, key=lambda delimiter: starts[delimiter].lacks_name, default=None)
    if known_name and (best is None or starts[best].lacks_name):
        # A model may need only one column, and its new rows then have no delimiter.
        for number, cells in islice(_lines(data, "\t", strict=False), 1):
            if len(cells) == 1 and plain_spelling(cells[0]) == plain_spelling(known_name):
                return "\t", Start(False, number)
    if best is None:
        raise InputError(
            "it needs a header and rows of two columns or more, "
            "separated by commas, semicolons, tabs, bars or spaces"
        )
    return best, starts[best]


def _lines(data: bytes, delimiter: str, strict: bool) -> Iterator[Line]:
    """If not `strict`, it is for a guess at the layout, and leaves out what is blank or broken."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader, number = csv.reader(text, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for row in reader:
            is_blank = not "".join(row).strip()
            is_rule = delimiter == "|" and _is_rule(row)
            if not is_rule and (strict or not is_blank):
                if strict and reader.line_num > number and _swallows_rows(row, delimiter):
                    raise csv.Error("a quoted value runs on through whole rows")
                yield Line(number, row)
            number = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"line {number}: {error}. Look for an unclosed quote") from None


def _is_rule(row: list[str]) -> bool:
    """The line under a Markdown table's header."""
    return "--" in "".join(row) and all(map(_MARKDOWN_RULE.fullmatch, filter(None, row)))


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    """Whether a cell holds a line with a full row's delimiters, as after a stray quote."""
    lines = (line for cell in row for line in cell.splitlines()[1:])
    return any(line.count(delimiter) >= max(2, len(row) - 1) for line in lines)
