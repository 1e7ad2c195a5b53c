"""A workbook keeps a merged range's value in its first cell only. The user sees it in all."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optlearn.learning.datasets.columns import rough_number
from optlearn.learning.datasets.layout import Line

_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_MOST_HEADER_ROWS = 3


class Range(NamedTuple):
    """Counted from 1, with both ends."""

    left: int
    top: int
    right: int
    bottom: int


def merged_ranges(archive: zipfile.ZipFile, title: str) -> list[Range]:
    """openpyxl leaves them out when it reads row by row, as they come after the last row."""
    from openpyxl.reader.workbook import WorkbookParser
    from openpyxl.utils import range_boundaries

    parser = WorkbookParser(archive, "xl/workbook.xml", keep_links=False)
    parser.parse()
    part = next(link.target for sheet, link in parser.find_sheets() if sheet.name == title)
    return [Range(*range_boundaries(each.decode())) for each in _MERGE.findall(archive.read(part))]


def header_row(start: int, ranges: Sequence[Range]) -> int:
    """Of a header in several rows, the last, which has a name for each column."""
    bottoms = (each.bottom for each in ranges if each.top <= start <= each.bottom)
    return max((row for row in bottoms if row < start + _MOST_HEADER_ROWS), default=start)


def filled(lines: Iterator[Line], ranges: Sequence[Range], header: int) -> Iterator[Line]:
    """Each cell of a range gets its value. `header` is a row's number, or 0 if there is none.

    Merging only for the look adds no column or row: those with no name, or nothing else in them,
    stay empty.
    """
    starting = defaultdict(list)
    for each in ranges:
        starting[each.top].append(each)
    values: dict[Range, str] = {}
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
