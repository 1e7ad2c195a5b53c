"""Paths and populations over the contours of a function of two variables, still and moving."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from optlearn.base.arrays import Array
from optlearn.report.analysis.steps import steps_of
from optlearn.report.figures import style
from optlearn.report.figures.chart import Chart, Plot
from optlearn.report.figures.panels import paneled
from optlearn.report.figures.recorded import Recorded
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences

_MOST_PANELS, _FRAMES = 9, 40
_LEVELS = np.linspace(0, 1, 13) ** 2  # shares of the box that lie lower, closer near the minimum
_PATH, _MEMBERS = "#D55E00", "#0072B2"


class _Scene(NamedTuple):
    iterations: Array
    path: Array  # a row for each iteration
    populations: list[Array]


def charts(runs: Recorded) -> Iterator[Chart]:
    grid = next((each["contours"] for each in runs.artifacts.values() if "contours" in each), None)
    if grid is None or grid.shape[-1] != 3:
        return
    scenes = {label: _scene(each) for label, each in list(runs.artifacts.items())[:_MOST_PANELS]}
    plots = [Plot(label, partial(_draw, grid, scene)) for label, scene in scenes.items()]
    caption = sentences(
        "Each optimizer's first run, from the square to the star. Darker is better.",
        "Dots are the population: in print the first, hollow, and the last, filled."
        * any(len(scene.populations[-1]) for scene in scenes.values()),
        "Infeasible or invalid places are blank." * bool(np.isnan(grid).any()),
        f"The first {_MOST_PANELS} optimizers are shown." * (len(runs.artifacts) > _MOST_PANELS),
        runs.remark,
    )
    title = f"{captions.problem_title(runs.comparison, runs.problem)}: paths"
    names = [*(runs.comparison.facts(runs.problem).described("variables") or ()), "x₁", "x₂"]
    options, labels = runs.comparison.options, (names[0], names[1])
    for chart in paneled(options, f"paths_{runs.name}", title, caption, plots, (), labels, 0.85):
        yield chart._replace(frames=partial(_frames, list(scenes.values())))


def _scene(artifacts: dict[str, Any]) -> _Scene:
    frame = steps_of(artifacts)
    iterations, path = frame["iteration"].to_numpy(), np.stack(frame["x"])
    if "population" in frame:
        return _Scene(iterations, path, list(frame["population"]))
    path = np.vstack([artifacts["step_start"], path])
    return _Scene(np.append(0, iterations), path, [np.empty((0, 2))] * len(path))


def _draw(grid: Array, scene: _Scene, axes: Axes) -> None:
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
            at = min(
                max(round(len(scene.path) ** share) - 1, int(share * _FRAMES)), len(scene.path) - 1
            )
            first, members, path, start, star = axes.lines
            first.set_visible(False)
            members.set_data(*scene.populations[at].T)
            path.set_data(*scene.path[: at + 1].T)
            star.set_data(*scene.path[at : at + 1].T)
            counter.set(text=f"iteration {scene.iterations[at]:,}", color=style.INK, fontsize=7)
            moving += [members, path, start, star, counter]
        yield moving
