"""Box plots of the final values."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba

from optlearn.base.arrays import Array
from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.figures import scales, style
from optlearn.report.figures.chart import Chart, Plot
from optlearn.report.figures.panels import paneled
from optlearn.report.figures.scales import ValueScale
from optlearn.report.figures.shown import shown_optimizers, shown_problems
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences

_LEAST_RUNS = 5  # a box shows five figures
_HALF_WIDTH = 0.3


def charts(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.comparisons:
        runs = comparison.runs
        if runs.groupby(["problem", "optimizer"]).size().max() < _LEAST_RUNS:
            continue
        optimizers, fewer_optimizers = shown_optimizers(comparison, runs["optimizer"])
        solved = runs.loc[runs["is_solution"], "problem"]
        problems, fewer_problems = shown_problems(comparison, solved)
        caption = sentences(
            f"The final {captions.measure(comparison)}. A box spans the quartiles, with a line at",
            "the median and whiskers to the best and the worst run.",
            "" if runs["is_solution"].all() else "Runs without a solution are left out.",
            captions.direction(comparison),
            fewer_optimizers,
            fewer_problems,
            captions.terms(comparison, summaries=False),
        )
        names = [captions.starred(comparison, label) for label in optimizers]
        yield from paneled(
            selection.options,
            f"boxes_{comparison.key}",
            f"{comparison.title}: final results",
            caption,
            [_plot(comparison, problem, optimizers) for problem in problems],
            series=[f"{place}  {name}" for place, name in enumerate(names, start=1)],
            labels=("optimizer", captions.axis_label(comparison)),
        )


def _plot(comparison: Comparison, problem: str, optimizers: list[str]) -> Plot:
    runs = comparison.runs_on(problem)
    values = dict(iter(runs[runs["is_solution"]].groupby("optimizer")["value"]))
    boxes = {
        at: np.percentile(values[label], [0, 25, 50, 75, 100])
        for at, label in enumerate(optimizers)
        if label in values
    }
    scale = scales.value_scale(comparison, problem, np.ravel(list(boxes.values())))
    draw = partial(_draw, boxes, len(optimizers), scale)
    return Plot(captions.problem_title(comparison, problem), draw)


def _draw(boxes: dict[int, Array], count: int, scale: ValueScale, axes: Axes) -> None:
    """As two collections, which draw ten times as fast as `boxplot`'s artists."""
    outlines, strokes = [], []
    colours = [style.line_style(at)["color"] for at in boxes]
    for at, figures in boxes.items():
        best, lower, median, upper, worst = scale.heights(figures)
        x, left, right = at + 1.0, at + 1 - _HALF_WIDTH, at + 1 + _HALF_WIDTH
        outlines.append([(left, lower), (right, lower), (right, upper), (left, upper)])
        strokes += [[(x, best), (x, lower)], [(x, upper), (x, worst)]]
        strokes.append([(left, median), (right, median)])
    faces = [to_rgba(colour, 0.25) for colour in colours]
    axes.add_collection(PolyCollection(outlines, fc=faces, ec=colours, linewidths=0.6))
    thrice = [colour for colour in colours for _ in range(3)]
    axes.add_collection(LineCollection(strokes, colors=thrice, linewidths=[0.6, 0.6, 1.5]))
    axes.autoscale_view()
    axes.set_xlim(0.4, count + 0.6)
    axes.set_xticks(range(1, count + 1, 1 + count // 11))
    axes.grid(True, axis="y")
    scale.finish(axes)
