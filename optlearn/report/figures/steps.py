"""What `record: true` shows of a run against its cost, and the other figures that need it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from optlearn.base.arrays import Array
from optlearn.report.analysis.selection import Selection
from optlearn.report.analysis.steps import steps_of
from optlearn.report.figures import boundaries, paths, scales, style
from optlearn.report.figures.chart import Chart, Plot
from optlearn.report.figures.panels import paneled
from optlearn.report.figures.recorded import Recorded, recorded
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences

_ERRORS = ("train_error", "test_error")
_NOT_DRAWN = ("iteration", "cost", "best", "x", "population", *_ERRORS)
_TITLES = {
    "value": "Value at the current point",
    "step_length": "Step length",
    "gradient_norm": "Gradient norm",
    "spread": "Spread of the population",
}
_LOG_FROM = 20  # the ratio of the largest number to the smallest, from which an axis is logarithmic

Lines = dict[int, tuple[Array, Array]]


def charts(selection: Selection) -> Iterator[Chart]:
    for runs in recorded(selection):
        frames = {label: steps_of(each) for label, each in runs.artifacts.items()}
        yield from paths.charts(runs)
        yield from _measures(runs, frames)
        yield from _errors(runs, frames)
        yield from boundaries.charts(runs)


def _measures(runs: Recorded, frames: dict[str, pd.DataFrame]) -> Iterator[Chart]:
    names = dict.fromkeys(name for frame in frames.values() for name in frame)
    plots = []
    for name in (name for name in names if name not in _NOT_DRAWN):
        lines = {
            at: _line(frame, name)
            for at, frame in enumerate(frames.values())
            if name in frame and np.isfinite(frame[name]).any()
        }
        if lines:
            plots.append(Plot(_TITLES.get(name, name), partial(_draw, lines)))
    caption = sentences(
        "Each optimizer's first run. A method that diverges shows as a value or a step that grows.",
        "A population's current point is its best so far, and its spread is the members' mean "
        "distance from their centre." * ("spread" in names),
        runs.remark,
    )
    title = f"{captions.problem_title(runs.comparison, runs.problem)}: steps"
    options, labels = runs.comparison.options, (scales.COST_LABEL, "")
    yield from paneled(options, f"steps_{runs.name}", title, caption, plots, [*frames], labels)


def _errors(runs: Recorded, frames: dict[str, pd.DataFrame]) -> Iterator[Chart]:
    plots = [
        Plot(label, partial(_draw, {at: _line(frame, name) for at, name in enumerate(_ERRORS)}))
        for label, frame in frames.items()
        if set(_ERRORS) <= set(frame)
    ]
    caption = sentences(
        "The first run's error without any penalty. The test rows are only measured, and never",
        "trained on. Where their error rises while the other falls, the model overfits.",
        runs.remark,
    )
    title = f"{captions.problem_title(runs.comparison, runs.problem)}: training and test error"
    series, labels = ["Training rows", "Test rows"], (scales.COST_LABEL, "Error")
    options = runs.comparison.options
    yield from paneled(options, f"errors_{runs.name}", title, caption, plots, series, labels)


def _line(frame: pd.DataFrame, name: str) -> tuple[Array, Array]:
    known = frame[np.isfinite(frame[name]) & (frame["cost"] > 0)]
    return np.log10(known["cost"].to_numpy()), known[name].to_numpy()


def _draw(lines: Lines, axes: Axes) -> None:
    if not (lines := {at: line for at, line in lines.items() if len(line[0])}):
        return
    costs, numbers = map(np.concatenate, zip(*lines.values(), strict=True))
    positive = numbers[numbers > 0]
    is_log = numbers.min() >= 0 and len(positive) and positive.max() > _LOG_FROM * positive.min()
    for at, (x, y) in lines.items():
        if is_log:  # a population's best often stays, and a step of 0 has no place on this axis
            x, y = x[y > 0], np.log10(y[y > 0])
        if len(x):
            axes.plot(x, y, markevery=scales.marked(x, at, len(lines)), **style.line_style(at))
    scales.cost_axis(axes, costs.min(), max(costs.max(), costs.min() + 0.3), is_log=True)
    if is_log:
        style.powers_of_ten(axes.yaxis, *axes.get_ylim())
