"""What `record: true` shows of each optimizer's first run: paths, steps, errors, boundaries."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from optlearn.base.arrays import Array
from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.analysis.steps import steps_of
from optlearn.report.figures import scales, style
from optlearn.report.figures.chart import Chart, Plot
from optlearn.report.figures.frame import add_frame, plain_ticks, powers_of_ten
from optlearn.report.figures.panels import paneled
from optlearn.report.figures.shown import shown_optimizers, shown_problems
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences

_MOST_PROBLEMS = 6
_ERRORS = ("train_error", "test_error")
_NOT_DRAWN = ("iteration", "cost", "best", "x", "population", *_ERRORS)
_TITLES = {
    "value": "Value at the current point",
    "step_length": "Step length",
    "gradient_norm": "Gradient norm",
    "spread": "Spread of the population",
}
_LOG_FROM = 20  # the ratio of the largest number to the smallest, from which an axis is logarithmic
_MOST_PANELS, _FRAMES = 9, 40
_LEVELS = np.linspace(0, 1, 13) ** 2  # shares of the box that lie lower, closer near the minimum
_PATH, _MEMBERS = "#D55E00", "#0072B2"

Lines = dict[int, tuple[Array, Array]]


class Recorded(NamedTuple):
    """The first runs on one problem."""

    comparison: Comparison
    problem: str
    name: str  # for files
    artifacts: dict[str, dict[str, Any]]  # by optimizer
    remark: str  # what is left out

    def figure(self, stem: str, title: str, about: Sequence[str], *parts: Any) -> Iterator[Chart]:
        """`paneled`, under this problem's name and title."""
        title = f"{captions.problem_title(self.comparison, self.problem)}: {title}"
        caption = sentences(*about, self.remark)
        return paneled(self.comparison.options, f"{stem}_{self.name}", title, caption, *parts)


def _recorded(selection: Selection) -> Iterator[Recorded]:
    results = selection.results
    if not any(each.record for each in results.optimizers.values()):
        return
    for comparison in selection.comparisons:
        runs = comparison.runs[comparison.runs["status"] == "ok"]
        firsts = runs.sort_values("run", kind="stable").drop_duplicates(["problem", "optimizer"])
        optimizers, fewer_optimizers = shown_optimizers(comparison, firsts["optimizer"])
        problems, fewer_problems = shown_problems(comparison, runs["problem"], _MOST_PROBLEMS)
        for number, problem in enumerate(problems, 1):
            own = firsts[firsts["problem"] == problem]
            ids = dict(zip(own["optimizer"], own.index, strict=True))
            found = {label: results.artifacts(ids[label]) for label in optimizers if label in ids}
            if found := {label: each for label, each in found.items() if "steps" in each}:
                remark = sentences(fewer_optimizers, fewer_problems)
                yield Recorded(comparison, problem, f"{comparison.key}_{number}", found, remark)


def charts(selection: Selection) -> Iterator[Chart]:
    for runs in _recorded(selection):
        frames = {label: steps_of(each) for label, each in runs.artifacts.items()}
        yield from _paths(runs)
        yield from _measures(runs, frames)
        yield from _errors(runs, frames)
        yield from _boundaries(runs)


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
    about = [
        "Each optimizer's first run. A method that diverges shows as a value or a step that grows.",
        "A population's current point is its best so far, and its spread is the members' mean "
        "distance from their centre." * ("spread" in names),
    ]
    return runs.figure("steps", "steps", about, plots, [*frames], (scales.COST_LABEL, ""))


def _errors(runs: Recorded, frames: dict[str, pd.DataFrame]) -> Iterator[Chart]:
    plots = [
        Plot(label, partial(_draw, {at: _line(frame, name) for at, name in enumerate(_ERRORS)}))
        for label, frame in frames.items()
        if set(_ERRORS) <= set(frame)
    ]
    about = [
        "The first run's error without any penalty. The test rows are only measured, and never",
        "trained on. Where their error rises while the other falls, the model overfits.",
    ]
    series, labels = ["Training rows", "Test rows"], (scales.COST_LABEL, "Error")
    return runs.figure("errors", "training and test error", about, plots, series, labels)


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
    across = scales.cost_axis(axes, costs.min(), max(costs.max(), costs.min() + 0.3), is_log=True)
    add_frame(axes, across, (powers_of_ten if is_log else plain_ticks)(*axes.get_ylim()))


class _Scene(NamedTuple):
    iterations: Array
    path: Array  # a row for each iteration
    populations: list[Array]


def _paths(runs: Recorded) -> Iterator[Chart]:
    """Over the contours of a function of two variables, still and moving."""
    grid = next((each["contours"] for each in runs.artifacts.values() if "contours" in each), None)
    if grid is None or grid.shape[-1] != 3:
        return
    scenes = {label: _scene(each) for label, each in list(runs.artifacts.items())[:_MOST_PANELS]}
    plots = [Plot(label, partial(_draw_path, grid, scene)) for label, scene in scenes.items()]
    about = [
        "Each optimizer's first run, from the square to the star. Darker is better.",
        "Dots are the population: in print the first, hollow, and the last, filled."
        * any(len(scene.populations[-1]) for scene in scenes.values()),
        "Infeasible or invalid places are blank." * bool(np.isnan(grid).any()),
        f"The first {_MOST_PANELS} optimizers are shown." * (len(runs.artifacts) > _MOST_PANELS),
    ]
    names = [*(runs.comparison.facts(runs.problem).described("variables") or ()), "x₁", "x₂"]
    for chart in runs.figure("paths", "paths", about, plots, (), (names[0], names[1]), 0.85):
        yield chart._replace(frames=partial(_frames, list(scenes.values())))


def _scene(artifacts: dict[str, Any]) -> _Scene:
    frame = steps_of(artifacts)
    iterations, path = frame["iteration"].to_numpy(), np.stack(frame["x"])
    if "population" in frame:
        return _Scene(iterations, path, list(frame["population"]))
    path = np.vstack([artifacts["step_start"], path])
    return _Scene(np.append(0, iterations), path, [np.empty((0, 2))] * len(path))


def _draw_path(grid: Array, scene: _Scene, axes: Axes) -> None:
    x, y, values = np.moveaxis(grid, -1, 0)
    ranks = pd.Series(values.ravel()).rank().to_numpy().reshape(values.shape)
    if np.isfinite(ranks).any():
        shares = np.sqrt(ranks / np.nanmax(ranks))
        axes.contourf(x, y, shares, np.sqrt(_LEVELS), cmap="Greys_r", vmin=-1.2, vmax=1.1)
    axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    dots: dict[str, Any] = {"marker": "o", "markersize": 2.5, "color": _MEMBERS, "linestyle": ""}
    axes.plot(*scene.populations[0].T, **dots, markerfacecolor="none", markeredgewidth=0.5)
    axes.plot(*scene.populations[-1].T, **dots)
    axes.plot(*scene.path.T, color=_PATH, linewidth=0.9, marker=".", markersize=2)
    axes.plot(*scene.path[0], color=_PATH, marker="s", markersize=4)
    axes.plot(*scene.path[-1], color=_PATH, marker="*", markersize=9, markeredgecolor="white")


def _frames(scenes: list[_Scene], figure: Figure) -> Iterator[list[Artist]]:
    """The artists that move, in each frame. Early iterations get more frames than late ones."""
    counters = [axes.text(0.03, 0.03, "", transform=axes.transAxes) for axes in figure.axes]
    for share in np.linspace(0, 1, _FRAMES):
        moving: list[Artist] = []
        for axes, scene, counter in zip(figure.axes, scenes, counters, strict=True):
            count = len(scene.path)
            at = min(max(round(count**share) - 1, int(share * _FRAMES)), count - 1)
            first, members, path, start, star = axes.lines
            first.set_visible(False)
            members.set_data(*scene.populations[at].T)
            path.set_data(*scene.path[: at + 1].T)
            star.set_data(*scene.path[at : at + 1].T)
            counter.set(text=f"iteration {scene.iterations[at]:,}", color=style.INK, fontsize=7)
            moving += [members, path, start, star, counter]
        yield moving


def _boundaries(runs: Recorded) -> Iterator[Chart]:
    drawn = {label: each for label, each in runs.artifacts.items() if "regions" in each}
    if not drawn:
        return
    plots = [
        Plot(label, partial(_shade, each["regions"], each["region_box"], each["region_rows"]))
        for label, each in drawn.items()
    ]
    names = next(iter(drawn.values()))["region_names"]
    about = ["The class that the first run's model predicts in each place, with its training rows."]
    classes, labels = names["classes"], names["attributes"]
    yield from runs.figure("boundary", "decision boundary", about, plots, classes, labels, 0.85)


def _shade(regions: Array, box: Array, rows: Array, axes: Axes) -> None:
    """`rows` hold two attributes and a class."""
    looks = list(map(style.line_style, range(int(max(regions.max(), rows[:, 2].max())) + 1)))
    tints = np.array([to_rgba(look["color"], 0.18) for look in looks])
    left, right, bottom, top = map(float, box.ravel())
    shaded = tints[regions.astype(int)]
    axes.imshow(shaded, extent=(left, right, bottom, top), origin="lower", aspect="auto")
    for number, look in enumerate(looks):
        look.update(linestyle="", markersize=3 if len(rows) > 30 else 6)
        axes.plot(*rows[rows[:, 2] == number, :2].T, **look)
