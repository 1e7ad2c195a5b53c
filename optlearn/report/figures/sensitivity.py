"""The main effect of each setting that a grid varies, and a heat map for two."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from optlearn.base.arrays import Array
from optlearn.base.safe_text import file_stem
from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.analysis.sweeps import Sweep, sweeps_of
from optlearn.report.figures import style
from optlearn.report.figures.chart import Chart, Plot, Sheet, sheet_for
from optlearn.report.figures.panels import paneled
from optlearn.report.prose.wording import sentences, shortened

_CHARACTER = 0.062  # inches


def charts(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.comparisons:
        for sweep in comparison.remembered(sweeps_of):
            name = f"sensitivity_{file_stem(sweep.name)}_{comparison.key}"
            limits = (0.8, len(sweep.ranks) + 0.2)
            plots = [
                Plot(
                    str(setting),
                    partial(_draw_effect, [*rows["value"]], [*rows["mean_rank"]], limits),
                )
                for setting, rows in sweep.effects.groupby("setting", sort=False)
            ]
            title = f"{comparison.title}: main effects of {sweep.name}'s settings"
            caption, labels = sweep.method(comparison), ("value", "mean rank")
            yield from paneled(selection.options, name, title, caption, plots, labels=labels)
            if len(plots) > 1:
                yield _heat_map(comparison, sweep, f"{name}_map")


def _tick_labels(values: list[str], inches: float) -> tuple[range, list[str]]:
    """As many and as long as fit side by side."""
    step = math.ceil(len(values) * _CHARACTER * min(6, max(map(len, values)) + 1) / inches)
    places = range(0, len(values), step)
    room = max(6, int(inches / len(places) / _CHARACTER))
    return places, [shortened(values[place], room) for place in places]


def _draw_effect(
    values: list[str], ranks: list[float], limits: tuple[float, float], axes: Axes
) -> None:
    axes.axhline(sum(limits) / 2, color="#999999", linewidth=0.6)
    axes.plot(ranks, **style.line_style(0))
    axes.set_xticks(*_tick_labels(values, axes.bbox.width / axes.figure.dpi))
    axes.set(xlim=(-0.5, len(values) - 0.5), ylim=limits)
    axes.locator_params("y", nbins=5, integer=True)
    axes.grid(True, axis="y")


def _heat_map(comparison: Comparison, sweep: Sweep, name: str) -> Chart:
    down, across = (key for key in sweep.levels if key in sweep.spreads.index[:2])
    by_pair = sweep.ranks.groupby([sweep.levels[down], sweep.levels[across]], observed=False)
    ranks = by_pair.mean().unstack()
    title = f"{comparison.title}: mean rank of {sweep.name} by {down} and {across}"
    caption = sentences(
        sweep.method(comparison),
        "These are the two settings with the largest effects." * (sweep.levels.shape[1] > 2),
    )
    sheet = sheet_for(comparison.options, title, is_small=ranks.shape[1] <= 7)
    sides = (across, list(ranks.columns)), (down, list(ranks.index))
    return Chart(
        name, title, caption, sheet.width, partial(_draw_map, sheet, ranks.to_numpy(), *sides)
    )


def _draw_map(
    sheet: Sheet, ranks: Array, across: tuple[str, list[str]], down: tuple[str, list[str]]
) -> Figure:
    rows, columns = ranks.shape
    names = [shortened(value, 14) for value in down[1]]
    left, under, above = 0.4 + _CHARACTER * max(map(len, names)), 0.45, 0.4 if sheet.title else 0.05
    width = min(sheet.width - left - 0.1, 1.1 * columns)
    height = min(0.36 * rows, 6.0)
    total = under + height + above
    figure = Figure(figsize=(sheet.width, total))
    left += (sheet.width - left - 0.1 - width) / 2
    axes = figure.add_axes((left / sheet.width, under / total, width / sheet.width, height / total))
    if sheet.title:
        figure.suptitle(sheet.title, y=1 - 0.08 / total)
    axes.pcolormesh(np.arange(columns), np.arange(rows), ranks, cmap="Blues_r")
    middle = (np.nanmin(ranks) + np.nanmax(ranks)) / 2
    if width / columns > 5 * _CHARACTER and height / rows > 0.12:
        for (row, column), rank in np.ndenumerate(ranks):
            colour = "white" if rank < middle or np.ptp(ranks) == 0 else style.INK
            text = "" if np.isnan(rank) else f"{rank:.2f}"
            axes.text(column, row, text, ha="center", va="center", fontsize=7, color=colour)
    axes.set_xticks(*_tick_labels(across[1], width))
    step = math.ceil(0.12 * rows / height)
    axes.set_yticks(range(0, rows, step), names[::step])
    axes.set(xlabel=shortened(across[0], 40), ylabel=shortened(down[0], int(total / 0.07)))
    axes.spines[:].set_visible(True)
    return figure
