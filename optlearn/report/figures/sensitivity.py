"""Settings that a grid varies: main effects, a heat map for two, and results by value."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from optlearn.base.arrays import Array
from optlearn.base.safe_text import file_stem
from optlearn.base.settings import show
from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.analysis.sweeps import Sweep, is_number, sweeps_of, variants_by_name, varying
from optlearn.report.figures import scales, style
from optlearn.report.figures.chart import Chart, Drawing, Plot, Sheet, sheet_for
from optlearn.report.figures.frame import add_frame, round_numbers
from optlearn.report.figures.panels import paneled
from optlearn.report.figures.scales import ValueScale
from optlearn.report.figures.shown import figure_of, problem_plots
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences, shortened

_CHARACTER = 0.062  # inches
_MAX_LINES = 8
_RELEASED_NAMES = {"members": "ensemble_size"}

# For each line's name, the labels along it by their value of the setting.
Lines = dict[str, dict[float, str]]


def charts(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.comparisons:
        for sweep in comparison.remembered(sweeps_of):
            if len(sweep.ranks) < 3:  # the table of ranks says all there is to say of two
                continue
            name = f"sensitivity_{file_stem(sweep.name)}_{comparison.key}"
            limits = (0.8, len(sweep.ranks) + 0.2)
            plots = []
            for setting, rows in sweep.effects.groupby("setting", sort=False):
                draw = partial(_draw_effect, [*rows["value"]], [*rows["mean_rank"]], limits)
                plots.append(Plot(str(setting), draw))
            title = f"{comparison.title}: main effects of {sweep.name}'s settings"
            caption, labels = captions.sweep_method(comparison, sweep), ("value", "mean rank")
            yield from paneled(selection.options, name, title, caption, plots, labels=labels)
            if len(plots) > 1:
                yield _heat_map(comparison, sweep, f"{name}_map")
    yield from _by_setting(selection)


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
    axes.set(xlim=(-0.5, len(values) - 0.5), ylim=limits)
    places, labels = _tick_labels(values, axes.bbox.width / axes.figure.dpi)
    up = {rank: f"{rank:g}" for rank in round_numbers(*limits, integer=True)}
    add_frame(axes, dict(zip(places, labels, strict=True)), up)


def _heat_map(comparison: Comparison, sweep: Sweep, name: str) -> Chart:
    down, across = (key for key in sweep.levels if key in sweep.spreads.index[:2])
    by_pair = sweep.ranks.groupby([sweep.levels[down], sweep.levels[across]], observed=False)
    ranks = by_pair.mean().unstack()
    title = f"{comparison.title}: mean rank of {sweep.name} by {down} and {across}"
    caption = sentences(
        captions.sweep_method(comparison, sweep),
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


def _by_setting(selection: Selection) -> Iterator[Chart]:
    """On each problem, the result against a numeric setting, as in the paper's Fig. 8."""
    for comparison in selection.comparisons:
        for setting, lines in _lines(comparison).items():
            drawing = partial(_results, comparison, lines)
            plots, fewer_problems = problem_plots(comparison, comparison.runs["problem"], drawing)
            caption = sentences(
                f"The final {captions.measure(comparison)}: the median of the runs, with bars to",
                "the quartiles.",
                captions.direction(comparison),
                fewer_problems,
            )
            stem = _RELEASED_NAMES.get(setting, f"by_{file_stem(setting)}")
            title, labels = f"results by {setting}", (setting, captions.axis_label(comparison))
            yield from figure_of(comparison, stem, title, caption, plots, list(lines), labels)


def _lines(comparison: Comparison) -> dict[str, Lines]:
    """By setting. A line joins variants that differ in no other; their budgets may differ.

    A single line would repeat the box plots.
    """
    found: dict[str, Lines] = defaultdict(lambda: defaultdict(dict))
    for name, variants in variants_by_name(comparison).items():
        keys = varying(variants)
        for label, settings in variants.items():
            for setting in (key for key in keys if is_number(settings.get(key))):
                others = ", ".join(f"{k}={show(settings.get(k))}" for k in keys if k != setting)
                line = f"{name}({others})" if others else name
                line += "*" * (label in comparison.gradient_users)
                while settings[setting] in found[setting][line]:
                    line += "'"
                found[setting][line][settings[setting]] = label
    kept = {key: {n: x for n, x in lines.items() if len(x) > 1} for key, lines in found.items()}
    return {setting: lines for setting, lines in kept.items() if 1 < len(lines) <= _MAX_LINES}


def _results(comparison: Comparison, lines: Lines, problem: str) -> Drawing:
    samples = dict(iter(comparison.runs_on(problem).groupby("optimizer")["value"]))
    figures = []
    for labels in lines.values():
        met = [(value, label) for value, label in sorted(labels.items()) if label in samples]
        rows = [[value, *scales.quartiles(samples[label].to_numpy())] for value, label in met]
        figures.append(np.reshape(rows, (-1, 4)))
    scale = scales.value_scale(comparison, problem, np.concatenate(figures)[:, 1:])
    return partial(_draw_results, figures, scale)


def _draw_results(lines: list[Array], scale: ValueScale, axes: Axes) -> None:
    """The values are evenly spaced, as a grid's may grow by steps or by factors."""
    values = np.unique(np.concatenate(lines)[:, 0])
    for at, rows in enumerate(lines):
        places, (better, median, worse) = values.searchsorted(rows[:, 0]), scale.heights(rows.T[1:])
        look = style.line_style(at)
        axes.vlines(places, better, worse, color=look["color"], linewidth=0.6)
        axes.plot(places, median, **look)
    across = {float(place): f"{value:g}" for place, value in enumerate(values)}
    add_frame(axes, across, scale.ticks(*axes.get_ylim()))
