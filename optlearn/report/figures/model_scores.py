"""Each model's test score on every split, over the baseline's."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from optlearn.base.arrays import Array
from optlearn.report.analysis.model_contest import ModelContest, contests, model_rows
from optlearn.report.analysis.selection import Selection
from optlearn.report.figures import scales, style
from optlearn.report.figures.chart import Chart, Plot
from optlearn.report.figures.frame import add_frame, plain_ticks
from optlearn.report.figures.panels import paneled
from optlearn.report.figures.shown import MAX_SERIES
from optlearn.report.prose.wording import sentences, shortened

_HALF_WIDTH = 0.3


def charts(selection: Selection) -> Iterator[Chart]:
    if selection.is_about_trainers:
        return
    found = [each for each in contests(selection, model_rows(selection)) if len(each.scores)]
    if not found:
        return
    names = list(dict.fromkeys(name for each in found for name in each.models.index))
    places = pd.DataFrame([{name: at for at, name in enumerate(each.scores)} for each in found])
    best = places.mean().nsmallest(MAX_SERIES).index
    shown = [name for name in names if name in best]
    caption = sentences(
        "A mark is the test score of one fold or run, and a bar is their mean. The dashed line is",
        "the baseline, which always gives the commonest class or the mean of the training rows.",
        f"The {len(shown)} best ranked of {len(names)} models are shown." * (shown != names),
    )
    plots, name, title = [_plot(contest, shown) for contest in found], "test_scores", "Test scores"
    labels = "test score", ""
    yield from paneled(selection.options, name, title, caption, plots, labels=labels, rows=shown)


def _plot(contest: ModelContest, names: list[str]) -> Plot:
    scores, measure = contest.scores, contest.measure
    marks = {
        at: scores[name].dropna().to_numpy() for at, name in enumerate(names) if name in scores
    }
    baseline = float(contest.baseline(measure).mean())
    draw = partial(_draw, marks, len(names), baseline, contest.facts.is_classification)
    direction = "" if measure.sign > 0 else ", lower is better"
    return Plot(f"{shortened(contest.facts.label, 28)}\n{measure.name}{direction}", draw)


def _draw(marks: dict[int, Array], count: int, baseline: float, is_share: bool, axes: Axes) -> None:
    for at, scores in marks.items():
        look = style.line_style(at)
        look.update(linestyle="none", alpha=0.7)
        offsets = np.linspace(-1, 1, len(scores) + 2)[1:-1] * _HALF_WIDTH
        axes.plot(scores, at + offsets, **look)
        ends = at - _HALF_WIDTH, at + _HALF_WIDTH
        axes.plot([scores.mean()] * 2, ends, color=look["color"], linewidth=1.5)
    axes.plot([baseline] * 2, [-1, count], color=style.INK, linewidth=0.8, ls="--")
    ticks = plain_ticks(*axes.get_xlim())
    ticks = {share: f"{100 * share:.4g}%" for share in ticks} if is_share else ticks
    add_frame(axes, ticks, scales.row_axis(axes, count))
