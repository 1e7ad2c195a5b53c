"""Tables as plain text, cut to what a terminal shows at a glance."""

import dataclasses
import itertools
import textwrap
from collections.abc import Sequence

from optlearn.report.prose.captions import BOLD
from optlearn.report.prose.wording import counted, sentences
from optlearn.report.table import Number, Panel, Row, lines

_WIDTH = 100
_MAX_ROWS = 48
_ROWS_AT_A_GLANCE = 32
_MAX_TEXT = 48
_MAX_COLUMNS = 12
_HEADER_WIDTH = 16


def paragraph(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def fits(panel: Panel) -> bool:
    is_small = len(panel.rows) <= _ROWS_AT_A_GLANCE and len(panel.header) <= _MAX_COLUMNS
    return is_small and max(map(len, _grid(panel))) <= _WIDTH


def tables(panels: Sequence[Panel]) -> list[str]:
    """Each panel with its share of the rows. Columns that do not fit are left out."""
    return [_table(panel, max(4, _MAX_ROWS // len(panels))) for panel in panels]


def _table(panel: Panel, room: int) -> str:
    body = [row for group in panel.groups for row in group]
    part = dataclasses.replace(panel, groups=[body[:room]])
    for end in range(min(len(panel.header), _MAX_COLUMNS), panel.keys, -1):
        part = part.columns(range(panel.keys, end))
        if max(map(len, _grid(part))) <= _WIDTH:
            break
    hidden = {"row": len(body) - room, "column": len(panel.header) - len(part.header)}
    more = " and ".join(counted(n, f"more {noun}") for noun, n in hidden.items() if n > 0)
    caption = panel.caption.replace(f" {BOLD}", "")  # nothing is bold here
    caption = sentences(f"({more} in the report.)" if more else "", caption)
    return "\n".join([paragraph(panel.title), *_grid(part), *filter(None, [paragraph(caption)])])


def _grid(panel: Panel) -> list[str]:
    heads = [reversed(lines(text, _HEADER_WIDTH)) for text in panel.header]
    header = list(itertools.zip_longest(*heads, fillvalue=""))[::-1]
    rows = [_texts(panel, row) for row in [*header, *panel.rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if numeric else str.ljust for numeric in panel.numeric]
    grid = [
        "  ".join(pad(text, width) for pad, text, width in zip(pads, row, widths, strict=True))
        for row in rows
    ]
    rule = "-" * len(grid[0])
    if panel.footer:
        grid.insert(len(grid) - len(panel.footer), rule)
    grid.insert(len(header), rule)
    return [line.rstrip() for line in grid]


def _texts(panel: Panel, row: Row) -> list[str]:
    texts = []
    for cell, marks in zip(row, panel.mark_widths, strict=True):
        text, mark = (cell.figure, cell.mark) if isinstance(cell, Number) else (cell, "")
        text = text if len(text) <= _MAX_TEXT else f"{text[: _MAX_TEXT - 3]}..."
        texts.append(f"{text} {mark:{marks}}" if marks else text)
    return texts
