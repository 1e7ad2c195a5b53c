"""Plots in a grid over a legend. Laid out by hand, which halves the time to draw."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from optlearn.report.figures.chart import COLUMN, Chart, Plot, Sheet, sheet_for
from optlearn.report.figures.frame import Frame
from optlearn.report.figures.style import line_style
from optlearn.report.prose.wording import sentences, shortened
from optlearn.store.report_options import ReportOptions

# On a page's width and on a column's.
_MOST_ON_A_PAGE = 15
_MOST_IN_A_COLUMN = 8
# In inches.
_CHARACTER = 0.066
_LINE = 0.14
_LEGEND_LINE, _KEY = 0.16, 0.34
_RIGHT = 0.2
_NARROWEST = 1.0  # of a panel
_TALLEST = 8.2  # which leaves room for a caption on a page


class _Grid(NamedTuple):
    columns: int
    left: float  # the margin
    height: float | None  # of a panel, if its rows decide


def paneled(
    options: ReportOptions,
    name: str,
    title: str,
    caption: str,
    plots: Sequence[Plot],
    series: Sequence[str] = (),
    labels: tuple[str, str] = ("", ""),
    aspect: float = 0.62,
    rows: Sequence[str] = (),
) -> Iterator[Chart]:
    """As many figures as the plots need.

    `series` are the names in the legend, for `style.line_style` 0, 1, ..., and `labels` are those
    of the x and the y axis. `rows` are the names on a `scales.row_axis`.
    """
    sheet = sheet_for(options, title, is_small=len(plots) == 1)
    if len(plots) == 1 and title.startswith(f"{plots[0].title}:"):
        plots = [plots[0]._replace(title="")]
    if len(plots) == 1 and plots[0].title and not sheet.title:
        caption = sentences(f"{' '.join(plots[0].title.splitlines())}.", caption)
        plots = [plots[0]._replace(title="")]
    rows = [shortened(row, int(sheet.width / 2 / _CHARACTER)) for row in rows]
    grid = _grid(sheet, len(plots), any(labels), rows)
    most = _MOST_IN_A_COLUMN if sheet.width == COLUMN else _MOST_ON_A_PAGE
    if grid.height:
        most = min(most, grid.columns * int((_TALLEST - 0.5) / (grid.height + 0.62)))
    pages = math.ceil(len(plots) / most)
    for page in range(pages):
        own = list(plots[page * most : (page + 1) * most])
        draw = partial(_draw, sheet, grid, own, list(series), labels, aspect, rows)
        if pages == 1:
            yield Chart(name, title, caption, sheet.width, draw)
        else:
            part = f"{title} ({page + 1} of {pages})"
            yield Chart(f"{name}_{page + 1}", part, caption, sheet.width, draw)


def _grid(sheet: Sheet, count: int, has_axes: bool, rows: list[str]) -> _Grid:
    columns = 1 if count == 1 else 2 if count in (2, 4) or sheet.width == COLUMN else 3
    if not rows:
        return _Grid(columns, 0.72 if has_axes else 0.15, None)
    left = 0.2 + _CHARACTER * max(map(len, rows))
    fitting = max(1, int((sheet.width - left) / (_NARROWEST + 0.4)))
    return _Grid(min(columns, fitting), left, _LINE * (len(rows) + 1) * (1.5 if count == 1 else 1))


def _draw(
    sheet: Sheet,
    grid: _Grid,
    plots: list[Plot],
    series: list[str],
    labels: tuple[str, str],
    aspect: float,
    row_names: list[str],
) -> Figure:
    columns, left, rows = grid.columns, grid.left, math.ceil(len(plots) / grid.columns)
    gap_x, ticks, under = (
        (0.3 if row_names else 0.55, 0.26, 0.42) if any(labels) else (0.15, 0.1, 0.05)
    )
    width = (sheet.width - left - _RIGHT - gap_x * (columns - 1)) / columns
    titles = [_wrapped(plot.title, int((width + gap_x / 2) / _CHARACTER)) for plot in plots]
    heading = 0.08 + _LINE * max(len(title.splitlines()) for title in titles)
    above = heading + (0.28 if sheet.title else 0.02)
    names, legend_columns = _legend_layout(series, sheet.width)
    legend = _LEGEND_LINE * math.ceil(len(names) / legend_columns) + (0.12 if names else 0.03)
    margins = legend + under + (rows - 1) * (ticks + heading) + above
    room = max(0.6, (_TALLEST - margins) / rows)
    height = grid.height or min(2.6, width * aspect + 0.2 * any(labels), room)
    total = margins + rows * height
    figure = Figure(figsize=(sheet.width, total))
    top, bottom = 1 - above / total, (legend + under) / total
    cells = figure.add_gridspec(
        rows, columns, left=left / sheet.width, right=1 - _RIGHT / sheet.width, top=top,
        bottom=bottom, wspace=gap_x / width, hspace=(ticks + heading) / height,
    )  # fmt: skip
    if sheet.title:
        figure.suptitle(sheet.title, y=1 - 0.08 / total)
    middle = (left + sheet.width - _RIGHT) / 2 / sheet.width
    figure.supxlabel(labels[0], x=middle, y=legend / total)
    side = textwrap.fill(labels[1], max(16, int((total - legend) / _CHARACTER) - 4))
    figure.supylabel(side, x=0.03 / sheet.width, y=(top + bottom) / 2, multialignment="center")
    _legend(figure, names, legend_columns)
    for place, (plot, title) in enumerate(zip(plots, titles, strict=True)):
        axes = figure.add_subplot(cells[place])
        plot.draw(axes)
        axes.set_title(title)
        if row_names and place % columns == 0:
            next(x for x in axes.artists if isinstance(x, Frame)).y = dict(enumerate(row_names))
    return figure


def _wrapped(title: str, length: int) -> str:
    """In two lines at most."""
    lines = title.splitlines() if "\n" in title else textwrap.wrap(title, length)
    lines = [*lines[:1], " ".join(lines[1:])]
    return "\n".join(shortened(line, length + 2) for line in lines if line)


def _legend_layout(series: list[str], width: float) -> tuple[list[str], int]:
    names = [shortened(name, 42) for name in series]
    entry = 0.5 + _CHARACTER * max(map(len, names), default=0)
    rows = math.ceil(len(names) / max(1, int(width / entry))) or 1
    return names, math.ceil(len(names) / rows) or 1


def _legend(figure: Figure, names: list[str], columns: int) -> None:
    """Placed by hand, since matplotlib's takes as long to draw as a panel."""
    widths = [
        _KEY + 0.16 + _CHARACTER * max(map(len, names[at::columns]), default=0)
        for at in range(columns)
    ]
    left, rows = (figure.get_figwidth() - sum(widths)) / 2 + 0.05, math.ceil(len(names) / columns)
    inches = figure.dpi_scale_trans
    for at, name in enumerate(names):
        row, column = divmod(at, columns)
        x, y = left + sum(widths[:column]), _LEGEND_LINE * (rows - row) - 0.03
        key = Line2D([x, x + _KEY / 2, x + _KEY], [y] * 3, markevery=[1], **line_style(at))
        figure.add_artist(key).set_transform(inches)
        figure.text(x + _KEY + 0.05, y, name, transform=inches, size=7.5, va="center_baseline")
