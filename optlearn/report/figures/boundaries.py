"""Which class a model gives to each place in a plane of two attributes."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from optlearn.base.arrays import Array
from optlearn.report.figures import style
from optlearn.report.figures.chart import Chart, Plot
from optlearn.report.figures.panels import paneled
from optlearn.report.figures.recorded import Recorded
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences


def charts(runs: Recorded) -> Iterator[Chart]:
    drawn = {label: each for label, each in runs.artifacts.items() if "regions" in each}
    if not drawn:
        return
    plots = [
        Plot(label, partial(_draw, each["regions"], each["region_box"], each["region_rows"]))
        for label, each in drawn.items()
    ]
    names = next(iter(drawn.values()))["region_names"]
    caption = sentences(
        "The class that the first run's model predicts in each place, with its training rows.",
        runs.remark,
    )
    title = f"{captions.problem_title(runs.comparison, runs.problem)}: decision boundary"
    options, name, labels = runs.comparison.options, f"boundary_{runs.name}", names["attributes"]
    yield from paneled(options, name, title, caption, plots, names["classes"], labels, 0.85)


def _draw(regions: Array, box: Array, rows: Array, axes: Axes) -> None:
    """`rows` hold two attributes and a class."""
    looks = list(map(style.line_style, range(int(max(regions.max(), rows[:, 2].max())) + 1)))
    tints = np.array([to_rgba(look["color"], 0.18) for look in looks])
    left, right, bottom, top = map(float, box.ravel())
    shaded = tints[regions.astype(int)]
    axes.imshow(shaded, extent=(left, right, bottom, top), origin="lower", aspect="auto")
    for number, look in enumerate(looks):
        look.update(linestyle="", markersize=3 if len(rows) > 30 else 6)
        axes.plot(*rows[rows[:, 2] == number, :2].T, **look)
