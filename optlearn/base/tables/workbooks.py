"""Workbooks, Parquet files and data frames. Their cells become the text that a CSV would hold,
so that one set of rules reads every table."""

import datetime
import importlib.util
import io
import re
import unicodedata
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from decimal import Decimal
from itertools import islice, tee
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from optlearn.base.errors import InputError, unknown
from optlearn.base.tables.columns import rough_number
from optlearn.base.tables.layout import ROWS_TO_SAMPLE, Line, as_table, find_start
from optlearn.base.tables.table import (
    TEXT,
    Column,
    Mark,
    NoRows,
    TextTable,
    TypedFraction,
    plain_spelling,
    refuse_many_bytes,
    refuse_many_cells,
)

if TYPE_CHECKING:
    import pandas as pd


_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_MOST_HEADER_ROWS = 3


def read_workbook(
    data: bytes, known_name: str | None, has_header: bool, sheet: str | None
) -> TextTable:
    """The sheet named, or else the first that has the known name, or the first with any cells."""
    with _reading("an .xlsx workbook", "openpyxl"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("it is a zip archive, not an .xlsx workbook: save the table as CSV")
        refuse_many_bytes(sum(member.file_size for member in archive.infolist()))
        from openpyxl import load_workbook

        with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
            titles = [each.title for each in book.worksheets]
            starts = {}
            for title in titles if sheet is None else [_title(sheet, titles)]:
                lines, ahead = tee(_sheet_lines(book[title]))
                if sample := list(islice((each for each in ahead if each.cells), ROWS_TO_SAMPLE)):
                    starts[title] = find_start(sample, known_name, has_header), lines
                del ahead  # or it holds on to every row
            if not starts:
                raise InputError(f"its sheet '{sheet}' is empty" if sheet else "it is empty")
            title = min(starts, key=lambda title: starts[title][0].lacks_name)
            start, rows = starts[title]
            ranges = _merged_ranges(archive, title)
            first = _header_row(start.line, ranges) if has_header else start.line
            rows = _filled(rows, ranges, first if has_header else 0)
            table = as_table(rows, first, has_header, "row")
    choice = f"The sheet '{title}' was read: 'sheet' picks one of {', '.join(starts)}."
    return replace(table, notices=(*table.notices, choice)) if len(starts) > 1 else table


def read_parquet(data: bytes) -> TextTable:
    with _reading("a Parquet file", "pyarrow"):
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(io.BytesIO(data))
        facts = file.metadata
        refuse_many_cells(facts.num_rows * facts.num_columns)
        groups = map(facts.row_group, range(facts.num_row_groups))
        refuse_many_bytes(sum(group.total_byte_size for group in groups))
        frame = file.read().to_pandas()
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return from_frame(frame.reset_index(named) if named else frame)


def from_frame(frame: "pd.DataFrame") -> TextTable:
    if frame.empty:
        raise NoRows("it has no rows")
    rows, columns = np.arange(1, len(frame) + 1), []
    for name, series in frame.items():
        # numpy's own scalars, so that a float32 of 0.1 is written 0.1, as in a CSV.
        values = series.to_numpy() if series.dtype == np.float32 else series.tolist()
        texts = list(map(_text, values))
        mark: Mark | None = "." if TypedFraction in map(type, texts) else None
        cells = np.array(texts, dtype=TEXT)
        cells[series.isna().to_numpy()] = ""
        columns.append(Column(_text(name), cells, rows, "row", mark))
    return TextTable(columns)


@contextmanager
def _reading(kind: str, library: str) -> Iterator[None]:
    if importlib.util.find_spec(library) is None:
        raise InputError(f"reading {kind} needs the extra 'tables': pip install openpyxl pyarrow")
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles
            yield
    except InputError:
        raise
    except Exception as error:  # both libraries raise a dozen kinds for a damaged file
        raise InputError(f"cannot read it as {kind}: {error}") from None


def _title(typed: str, titles: list[str]) -> str:
    """A sheet by its name, or by its number from 1."""
    known = {str(number): title for number, title in enumerate(titles, 1)}
    known |= {plain_spelling(title): title for title in titles}
    if plain_spelling(typed) not in known:
        raise InputError(unknown("sheet", typed, titles))
    return typed if typed in titles else known[plain_spelling(typed)]


def _sheet_lines(sheet: Any) -> Iterator[Line]:
    """Each row as wide as the widest so far, since a workbook leaves out trailing empty cells."""
    sheet.reset_dimensions()  # the size that a sheet states may be wrong, or its whole grid
    cells = width = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells += max(len(values), width, 1)
        refuse_many_cells(cells)
        texts = ["" if value is None else _text(value) for value in values]
        if any(texts):
            width = max(width, Line(number, texts).width)
            yield Line(number, texts[:width] + [""] * (width - len(texts)))
        else:
            yield Line(number, [])


def _text(value: Any) -> str:
    if isinstance(value, float | np.floating | Decimal):
        text = str(value).removesuffix(".0")
        return TypedFraction(text) if "." in text else text
    if isinstance(value, np.ndarray):  # numpy would leave out the middle of a long one
        return str(value.tolist())
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return unicodedata.normalize("NFC", str(value)).strip()


class _Range(NamedTuple):
    """Merged cells, counted from 1 and with both ends. A workbook keeps their value in the first
    only, and the user sees it in all."""

    left: int
    top: int
    right: int
    bottom: int


def _merged_ranges(archive: zipfile.ZipFile, title: str) -> list[_Range]:
    """openpyxl leaves them out when it reads row by row, as they come after the last row."""
    from openpyxl.reader.workbook import WorkbookParser
    from openpyxl.utils import range_boundaries

    parser = WorkbookParser(archive, "xl/workbook.xml", keep_links=False)
    parser.parse()
    part = next(link.target for sheet, link in parser.find_sheets() if sheet.name == title)
    return [_Range(*range_boundaries(each.decode())) for each in _MERGE.findall(archive.read(part))]


def _header_row(start: int, ranges: Sequence[_Range]) -> int:
    """Of a header in several rows, the last, which has a name for each column."""
    bottoms = (each.bottom for each in ranges if each.top <= start <= each.bottom)
    return max((row for row in bottoms if row < start + _MOST_HEADER_ROWS), default=start)


def _filled(lines: Iterator[Line], ranges: Sequence[_Range], header: int) -> Iterator[Line]:
    """Each cell of a range gets its value. `header` is a row's number, or 0 if there is none.

    Merging only for the look adds no column or row: those with no name, or nothing else in them,
    stay empty.
    """
    starting = defaultdict(list)
    for each in ranges:
        starting[each.top].append(each)
    values: dict[_Range, str] = {}
    unnamed: set[int] = set()
    for line in lines:
        number, cells = line
        values = {each: value for each, value in values.items() if each.bottom >= number}
        values |= {
            each: cells[each.left - 1]
            for each in starting.pop(number, ())
            if each.left <= len(cells)
        }
        is_note = bool(values) and _is_note(line)
        for each, value in values.items():
            only_downwards = number <= header or (is_note and each.top == number)
            for place in range(each.left - 1, min(each.right, len(cells))):
                if place == each.left - 1 or not (only_downwards or place in unnamed):
                    cells[place] = value
        if number == header:
            unnamed = {place for place, name in enumerate(cells) if not name}
        yield line


def _is_note(line: Line) -> bool:
    """Such as a title or a source, merged across the table."""
    texts = list(filter(None, line.cells))
    return len(texts) == 1 and rough_number(texts[0]) is None
