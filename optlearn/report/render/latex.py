"""Tables as booktabs LaTeX that plain pdflatex sets within an article's text width."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from optlearn.report.render.latex_text import (
    NEWLINE,
    Latex,
    escape,
    identifier,
    printable,
    prose,
    width,
)
from optlearn.report.table import Number, Panel, Row, Table, lines

# In points, for \footnotesize in the article class, whose text is the narrowest in common use.
_TEXT_WIDTH = 345
_COLUMN_GAP = 8
_MARK_WIDTH = 9
_MARK_EMS = 1.05
_MAX_SHRINK = 1.25  # a float may be scaled down by this much; a longtable cannot be
_LINES_A_PAGE = 55
_CAPTION_CHARACTERS_A_LINE = 58
_WRAP_WIDTHS = (48, 36, 28, 22, 18, 15, 12)
_MAX_UNBROKEN_ROWS = 16
_MAX_COLUMNS = 9
_ROW_END = Latex(r" \\")


class _Layout(NamedTuple):
    panel: Panel
    wrap: int  # the most characters in a line of text
    width: float
    is_long: bool


def render(table: Table) -> Latex:
    parts = [part for panel in table.panels for part in _parts(panel)]
    bodies = map(_environment, parts, labels(table.name, len(parts)))
    return NEWLINE.join([Latex(r"% \usepackage{booktabs,graphicx,longtable}"), *bodies])


def labels(name: str, count: int) -> list[Latex]:
    return [identifier(f"{name}-{index + 1}" if index else name) for index in range(count)]


def _parts(panel: Panel) -> list[_Layout]:
    """The fewest parts that fit, all of one kind, since a float can slip past a longtable."""
    columns = np.arange(panel.keys, len(panel.header))
    for count in range(math.ceil(len(columns) / _MAX_COLUMNS), len(columns) + 1):
        parts = [_layout(panel.columns(kept)) for kept in np.array_split(columns, count)]
        is_long = any(part.is_long for part in parts)
        if max(part.width for part in parts) <= _TEXT_WIDTH * (1 if is_long else _MAX_SHRINK):
            break
    for at, part in enumerate(parts[1:], start=2):
        part.panel.caption = f"Continued: part {at} of {len(parts)}."
    return [part._replace(is_long=is_long) for part in parts]


def _layout(panel: Panel) -> _Layout:
    """With text wrapped no more than the width requires."""
    rows = [panel.header, *panel.rows]
    for wrap in _WRAP_WIDTHS:
        total = _COLUMN_GAP * (len(panel.header) - 1) + text_width(panel, wrap)
        if total <= _TEXT_WIDTH:
            break
    height = sum(max(len(_lines(cell, wrap)) for cell in row) for row in rows)
    caption = len(panel.title + panel.caption) / _CAPTION_CHARACTERS_A_LINE
    return _Layout(panel, wrap, total, height + len(panel.groups) / 3 + caption > _LINES_A_PAGE)


def text_width(panel: Panel, wrap: int) -> float:
    """Of all the columns, without the gaps between them."""
    columns = zip(panel.header, *panel.rows, strict=True)
    return sum(
        max(_width(cell, wrap, marks) for cell in set(column))
        for column, marks in zip(columns, panel.mark_widths, strict=True)
    )


def _width(cell: str | Number, wrap: int, marks: int) -> float:
    if isinstance(cell, Number):
        widening = 1.15 if cell.bold and not cell.spread else 1
        return width(cell.figure.replace(" ± ", "±")) * widening + _MARK_WIDTH * marks
    return max(map(width, _lines(cell, wrap)))


def _lines(cell: str | Number, wrap: int) -> Sequence[str]:
    return [cell.text] if isinstance(cell, Number) else lines(printable(cell), wrap)


def _environment(layout: _Layout, label: Latex) -> Latex:
    panel, wrap = layout.panel, layout.wrap
    texts = prose(panel.title), prose(f"{panel.title}. {panel.caption}"), label
    caption = Latex(r"\caption[{%s}]{%s}\label{tab:%s}") % texts
    head = _head(panel, wrap)
    sizes = Latex(r"\footnotesize\setlength{\tabcolsep}{4pt}")
    if layout.is_long:
        source = [
            Latex(r"\begingroup%s\setlength{\LTcapwidth}{\linewidth}") % sizes,
            Latex(r"\begin{longtable}{%s}") % _columns(panel),
            *[caption + _ROW_END, *head, Latex(r"\endfirsthead"), *head, Latex(r"\endhead")],
            *[Latex(r"\bottomrule"), Latex(r"\endfoot"), *_body(panel, wrap)],
            Latex(r"\end{longtable}\endgroup"),
        ]
    else:
        source = [
            Latex(r"\begin{table}[!htbp]\centering%s\smallskip%s") % (caption, sizes),
            *fitted_tabular(panel, wrap),
            Latex(r"\end{table}"),
        ]
    return NEWLINE.join([*source, ""])


def fitted_tabular(panel: Panel, wrap: int) -> list[Latex]:
    """It is scaled down if it would be wider than the line."""
    return [
        Latex(r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"),
        Latex(r"\begin{tabular}{%s}") % _columns(panel),
        *_head(panel, wrap),
        *_body(panel, wrap),
        Latex(r"\bottomrule"),
        Latex(r"\end{tabular}}"),
    ]


def _columns(panel: Panel) -> Latex:
    return Latex("@{}%s@{}") % "".join("r" if numeric else "l" for numeric in panel.numeric)


def _head(panel: Panel, wrap: int) -> list[Latex]:
    return [Latex(r"\toprule"), _row(panel, panel.header, wrap, "b") + _ROW_END, Latex(r"\midrule")]


def _body(panel: Panel, wrap: int) -> Iterator[Latex]:
    for index, group in enumerate([*panel.groups, panel.footer]):
        if index and group:
            yield Latex(r"\midrule" if group is panel.footer else r"\addlinespace[3pt]")
        together = len(group) <= _MAX_UNBROKEN_ROWS
        for at, row in enumerate(group, start=1):
            yield _row(panel, row, wrap, "t") + (
                Latex(r" \\*") if together and at < len(group) else _ROW_END
            )


def _row(panel: Panel, row: Row, wrap: int, anchor: str) -> Latex:
    cells: list[str] = []
    for cell, numeric, marks in zip(row, panel.numeric, panel.mark_widths, strict=True):
        if isinstance(cell, Number):
            cells.append(_number(cell, marks))
        elif len(pieces := _lines(cell, wrap)) == 1:
            cells.append(cell)
        else:
            parts = anchor, "r" if numeric else "l", Latex(r"\\").join(pieces)
            cells.append(Latex(r"\begin{tabular}[%s]{@{}%s@{}}%s\end{tabular}") % parts)
    return Latex(" & ").join(cells)


def _number(cell: Number, marks: int) -> Latex:
    # Beside a spread there is little room, and a dash is narrower than a minus sign.
    minus = "--" if cell.spread else "$-$"
    text = escape(cell.figure.replace(" ± ", "±"))
    text = Latex(re.sub(r"(?:^|(?<=\de))-", minus, text))
    if cell.bold:
        is_mathematical = "$" in text.replace(r"$\pm$", "")
        text = Latex(r"\textbf{\boldmath %s}" if is_mathematical else r"\textbf{%s}") % text
    if not marks:
        return text
    signs = (Latex(r"\dagger") if sign == "†" else sign for sign in cell.mark)
    formula = Latex("${%s}$") % Latex("}{").join(signs) if cell.mark else ""
    return Latex(r"%s\makebox[%sem][r]{%s}") % (text, f"{_MARK_EMS * marks:g}", formula)
