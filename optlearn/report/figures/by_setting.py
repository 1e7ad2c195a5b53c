"""On each problem, the result against a numeric setting, as in the paper's Fig. 8."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from optlearn.base.arrays import Array
from optlearn.base.safe_text import file_stem
from optlearn.base.settings import show
from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.analysis.sweeps import is_number, variants_by_name, varying
from optlearn.report.figures import scales, style
from optlearn.report.figures.chart import Chart, Plot
from optlearn.report.figures.panels import paneled
from optlearn.report.figures.scales import ValueScale
from optlearn.report.figures.shown import shown_problems
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences

_MAX_LINES = 8
_RELEASED_NAMES = {"members": "ensemble_size"}

# For each line's name, the labels along it by their value of the setting.
Lines = dict[str, dict[float, str]]


def charts(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.comparisons:
        for setting, lines in _lines(comparison).items():
            problems, fewer_problems = shown_problems(comparison, comparison.runs["problem"])
            caption = sentences(
                f"The final {captions.measure(comparison)}: the median of the runs, with bars to",
                "the quartiles.",
                captions.direction(comparison),
                fewer_problems,
                captions.terms(comparison, summaries=False),
            )
            stem = _RELEASED_NAMES.get(setting, f"by_{file_stem(setting)}")
            yield from paneled(
                selection.options,
                f"{stem}_{comparison.key}",
                f"{comparison.title}: results by {setting}",
                caption,
                [_plot(comparison, problem, lines) for problem in problems],
                series=list(lines),
                labels=(setting, captions.axis_label(comparison)),
            )


def _lines(comparison: Comparison) -> dict[str, Lines]:
    """By setting. A line joins variants that differ in no other; their budgets may differ."""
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
    return {setting: lines for setting, lines in kept.items() if 0 < len(lines) <= _MAX_LINES}


def _plot(comparison: Comparison, problem: str, lines: Lines) -> Plot:
    samples = dict(iter(comparison.runs_on(problem).groupby("optimizer")["value"]))
    figures = [
        np.reshape(
            [
                [value, *scales.quartiles(samples[label].to_numpy())]
                for value, label in sorted(labels.items())
                if label in samples
            ],
            (-1, 4),
        )
        for labels in lines.values()
    ]
    scale = scales.value_scale(comparison, problem, np.concatenate(figures)[:, 1:])
    return Plot(captions.problem_title(comparison, problem), partial(_draw, figures, scale))


def _draw(lines: list[Array], scale: ValueScale, axes: Axes) -> None:
    """The values are evenly spaced, as a grid's may grow by steps or by factors."""
    values = np.unique(np.concatenate(lines)[:, 0])
    for at, rows in enumerate(lines):
        places, (better, median, worse) = values.searchsorted(rows[:, 0]), scale.heights(rows.T[1:])
        look = style.line_style(at)
        axes.vlines(places, better, worse, color=look["color"], linewidth=0.6)
        axes.plot(places, median, **look)
    labels = [f"{value:g}" for value in values]
    step = 1 + sum(len(label) + 1 for label in labels) // 24
    axes.set_xticks(range(0, len(values), step), labels[::step])
    axes.grid(True)
    scale.finish(axes)
