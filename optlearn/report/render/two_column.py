"""Tables for a two-column paper: a short caption, a note below, and no table too long."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from optlearn.report.render import latex
from optlearn.report.render.latex_text import NEWLINE, Latex, printable, prose
from optlearn.report.table import Number, Panel, Row, Table, lines

# In points, for IEEE's journals. A narrower page scales a table down.
_COLUMN, _PAGE, _HEIGHT = 252, 516, 600
_TIMES = 0.88  # its width beside that of Computer Modern, for which `latex_text` estimates
_GAP = 5
_MAX_FIGURES = 8  # columns of them
_MAX_SHRINK = 1.15
_WRAP_WIDTHS = (48, 40, 34, 28, 22, 16, 13)


class _Setting(NamedTuple):
    """How a part of a table is set."""

    room: int
    points: int


# The first that fits is taken.
_SETTINGS = [_Setting(room, points) for room in (_COLUMN, _PAGE) for points in (8, 7)]


class _Part(NamedTuple):
    panel: Panel
    setting: _Setting
    wrap: int
    width: float


def render(table: Table, experiment: str) -> Latex:
    """`experiment` goes into each label, so that several reports fit in one paper."""
    parts = [part for panel in table.panels for part in _parts(panel)]
    labels = latex.labels(f"{experiment}:{table.name}", len(parts))
    return NEWLINE.join([Latex(r"% \usepackage{booktabs,graphicx}"), *map(_float, parts, labels)])


def _parts(panel: Panel) -> list[_Part]:
    columns = np.arange(panel.keys, len(panel.header))
    least = math.ceil(len(columns) / _MAX_FIGURES) if _has_spreads(panel) else 1
    for count in range(least, len(columns) + 1):
        strips = [_fitted(panel.columns(kept)) for kept in np.array_split(columns, count)]
        is_full = _has_spreads(panel) and panel.keys == 1  # eight optimizers always share a page
        if is_full or max(strip.width for strip in strips) <= _PAGE * _MAX_SHRINK:
            break
    parts = [part for strip in strips for part in _pages(strip)]
    for at, part in enumerate(parts if len(parts) > 1 else [], start=1):
        part.panel.title = f"{panel.title} (part {at} of {len(parts)})"
        part.panel.caption = panel.caption if at == 1 else "See the note under part 1."
    return parts


def _has_spreads(panel: Panel) -> bool:
    return any(isinstance(cell, Number) and cell.spread for row in panel.rows for cell in row)


def _fitted(panel: Panel) -> _Part:
    for setting in _SETTINGS:
        for wrap in _WRAP_WIDTHS:
            text = latex.text_width(panel, wrap) * _TIMES * setting.points / 8
            part = _Part(panel, setting, wrap, text + _GAP * (len(panel.header) - 1))
            if part.width <= setting.room:
                return part
    return part


def _pages(strip: _Part) -> Iterator[_Part]:
    """Equally long, and broken between groups unless one is too long. The footer comes last."""
    panel, setting = strip.panel, strip.setting

    def height(rows: Sequence[Row]) -> float:
        texts = ([printable(c) for c in row if isinstance(c, str)] for row in rows)
        count = sum(max((len(lines(t, strip.wrap)) for t in row), default=1) for row in texts)
        return count * (setting.points + 1.5) + 3

    note = 8 * math.ceil(3.2 * len(panel.caption) / setting.room)
    room = max(_HEIGHT / 3, _HEIGHT - note - height([panel.header, *panel.footer]))
    blocks: list[Any] = []  # rows that stay together
    owners: list[int] = []  # the group that each block is of
    for at, group in enumerate(panel.groups):
        pieces = [group] if height(group) <= room / 3 else [[row] for row in group]
        blocks += pieces
        owners += [at] * len(pieces)
    ends = np.cumsum([height(b) - 3 * (len(b) == 1) for b in blocks] or [1.0])
    count = 1 if ends[-1] <= room else math.ceil(ends[-1] / (room - np.diff(ends).max(initial=0)))
    pages = np.ceil(ends / ends[-1] * count)
    for page in np.unique(pages):
        own = itertools.groupby(np.flatnonzero(pages[: len(blocks)] == page), owners.__getitem__)
        groups = [[row for at in places for row in blocks[at]] for _, places in own]
        footer = panel.footer if page == count else ()
        yield strip._replace(panel=dataclasses.replace(panel, groups=groups, footer=footer))


def _float(part: _Part, label: Latex) -> Latex:
    panel, setting = part.panel, part.setting
    kind = Latex("table" if setting.room == _COLUMN else "table*")
    size = Latex(r"\footnotesize" if setting.points == 8 else r"\scriptsize")
    # Columns are spread as far as there is room, up to LaTeX's usual distance.
    spare = (setting.room - part.width) / max(1, len(panel.header) - 1)
    distance = min(6.0, (_GAP + max(0.0, spare)) / 2)
    note = Latex(r"\par\smallskip\parbox{\linewidth}{\scriptsize\raggedright %s}")
    return NEWLINE.join(
        [
            Latex(r"\begin{%s}[!tp]\centering") % kind,
            Latex(r"\caption{%s}\label{tab:%s}") % (prose(panel.title), label),
            Latex(r"%s\setlength{\tabcolsep}{%spt}") % (size, f"{distance:.1f}"),
            *latex.fitted_tabular(panel, part.wrap),
            *[note % prose(panel.caption)] * bool(panel.caption),
            Latex(r"\end{%s}") % kind,
            "",
        ]
    )
