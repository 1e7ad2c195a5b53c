"""Box plots of the final values."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba

from optlearn.base.arrays import Array
from optlearn.report.analysis.comparison import CELL, Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.figures import scales, style
from optlearn.report.figures.chart import Chart, Drawing
from optlearn.report.figures.frame import add_frame
from optlearn.report.figures.scales import ValueScale
from optlearn.report.figures.shown import figure_of, problem_plots, shown_optimizers
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences

_LEAST_RUNS = 5  # a box shows five figures
_HALF_WIDTH = 0.3


def charts(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.comparisons:
        runs = comparison.runs
        all_tie = comparison.standings.groupby(runs["problem"]).nunique().max() == 1
        if all_tie or not runs.groupby(CELL).size().max() >= _LEAST_RUNS:
            continue
        optimizers, fewer_optimizers = shown_optimizers(comparison, runs["optimizer"])
        solved = runs.loc[runs["is_solution"], "problem"]
        drawing = partial(_boxes, comparison, optimizers)
        plots, fewer_problems = problem_plots(comparison, solved, drawing)
        caption = sentences(
            f"The final {captions.measure(comparison)}. A box spans the quartiles, with a line at",
            "the median and whiskers to the best and the worst run.",
            "" if runs["is_solution"].all() else "Runs without a solution are left out.",
            captions.direction(comparison),
            fewer_optimizers,
            fewer_problems,
            captions.legend([comparison], captions.names(comparison, optimizers)),
        )
        names = captions.names(comparison, optimizers)
        labels = captions.axis_label(comparison), ""
        yield from figure_of(
            comparison, "boxes", "final results", caption, plots, labels=labels, rows=names
        )


def _boxes(comparison: Comparison, optimizers: list[str], problem: str) -> Drawing:
    runs = comparison.runs_on(problem)
    solved = runs[runs["is_solution"]]
    values, rows = solved["value"].to_numpy(), solved.groupby("optimizer").indices
    boxes = {
        at: np.percentile(values[rows[label]], [0, 25, 50, 75, 100])
        for at, label in enumerate(optimizers)
        if label in rows
    }
    scale = scales.value_scale(comparison, problem, np.ravel(list(boxes.values())))
    return partial(_draw, boxes, len(optimizers), scale)


def _draw(boxes: dict[int, Array], count: int, scale: ValueScale, axes: Axes) -> None:
    """As two collections, which draw ten times as fast as `boxplot`'s artists."""
    outlines, strokes = [], list[list[tuple[float, float]]]()
    colours = [style.line_style(at)["color"] for at in boxes]
    for at, figures in boxes.items():
        best, lower, median, upper, worst = scale.heights(figures)
        top, bottom = at - _HALF_WIDTH, at + _HALF_WIDTH
        outlines.append([(lower, top), (lower, bottom), (upper, bottom), (upper, top)])
        strokes += [[(best, at), (lower, at)], [(upper, at), (worst, at)]]
        strokes.append([(median, top), (median, bottom)])
    faces = [to_rgba(colour, 0.25) for colour in colours]
    axes.add_collection(PolyCollection(outlines, fc=faces, ec=colours, linewidths=0.6))
    thrice = [colour for colour in colours for _ in range(3)]
    axes.add_collection(LineCollection(strokes, colors=thrice, linewidths=[0.6, 0.6, 1.5]))
    axes.autoscale_view()
    add_frame(axes, scale.ticks(*axes.get_xlim()), scales.row_axis(axes, count))
