"""Fronts: a scatter for two or three objectives, parallel axes for more, and median attainment."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from optlearn.base.arrays import Array
from optlearn.core.trade_off import Scale, TradeOff, is_on_front, thinned
from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.fronts import Fronts
from optlearn.report.analysis.selection import Selection
from optlearn.report.figures import style
from optlearn.report.figures.chart import Chart, Plot, Sheet, sheet_for
from optlearn.report.figures.frame import plain_ticks
from optlearn.report.figures.shown import figure_of, shown_optimizers, shown_problems
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences, shortened

_MOST_POINTS, _MOST_LINES = 150, 60  # of one optimizer
_MOST_FIGURES = 8  # with more than two objectives, a problem has a figure to itself
_KNEE: dict[str, Any] = {"marker": "*", "markersize": 11, "color": style.INK, "mfc": "gold"}
_BEST = "The front of each optimizer's runs together, thinned. The star is the knee of them all."
_ATTAINED = "The median attainment: half of an optimizer's runs reach each point of its line."


class _Drawn(NamedTuple):
    """Vectors to be minimised, by the number of their series."""

    trade_off: TradeOff
    scale: Scale
    fronts: dict[int, Array]
    medians: dict[int, Array]
    knee: Array


def charts(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.comparisons:
        runs = comparison.runs[comparison.runs["front_size"] > 0]
        optimizers, fewer = shown_optimizers(comparison, runs["optimizer"])
        alike: dict[tuple[str, ...], list[str]] = {}  # by the titles of the axes
        for problem in runs["problem"].unique():
            if trade_off := comparison.facts(problem).trade_off:
                alike.setdefault(_titles(trade_off), []).append(problem)
        for number, (titles, able) in enumerate(alike.items(), start=1):
            problems, sample = shown_problems(
                comparison, able, 30 if len(titles) == 2 else _MOST_FIGURES
            )
            drawn = dict(_read(comparison, problem, optimizers) for problem in problems)
            ending, remarks = f"_{number}" * (len(alike) > 1), sentences(fewer, sample)
            make = _panels if len(titles) == 2 else _figures
            yield from make(
                comparison, ending, drawn, captions.names(comparison, optimizers), remarks
            )


def _titles(trade_off: TradeOff) -> tuple[str, ...]:
    pairs = zip(trade_off.names, trade_off.maximised, strict=True)
    return tuple(f"{shortened(name, 24)} ({'max' if is_max else 'min'})" for name, is_max in pairs)


def _read(comparison: Comparison, problem: str, optimizers: list[str]) -> tuple[str, _Drawn]:
    """Of a problem's instances, the first: their fronts lie in different places."""
    import moocore

    runs, results = comparison.runs_on(problem), comparison.results
    member = runs.loc[runs["front_size"] > 0, "member"].iloc[0]
    runs, trade_off = runs[runs["member"] == member], results.problems[member].trade_off
    found = Fronts.read(results, member, runs.index)
    assert found
    assert trade_off
    count, fronts, medians = len(trade_off.names), {}, {}
    for at, label in enumerate(optimizers):
        is_own = (found.runs["optimizer"] == label).to_numpy()
        vectors, numbers = found.vectors[is_own], found.runs["run"][is_own]
        front = vectors[is_on_front(vectors)]
        fronts[at] = front[thinned(front, _MOST_POINTS if count <= 3 else _MOST_LINES)]
        # A run without a feasible point attains nothing, and counts.
        needed, able = -(-(runs["optimizer"] == label).sum() // 2), numbers.nunique()
        if count == 2 and 1 < able >= needed:
            level = 100 * (needed - 0.5) / able
            medians[at] = moocore.eaf(vectors, numbers.to_numpy(), percentiles=[level])[:, :2]
    title = captions.problem_title(comparison, problem)
    title += f", instance {results.problems[member].described('instance')}" * (member != problem)
    knee = found.vectors[found.extremes_and_knee()[-1]]
    return title, _Drawn(trade_off, results.scales[member], fronts, medians, knee)


def _panels(
    comparison: Comparison, ending: str, drawn: dict[str, _Drawn], names: list[str], remarks: str
) -> Iterator[Chart]:
    plots = {
        ("front", _BEST): [Plot(k, partial(_scatter, each)) for k, each in drawn.items()],
        ("attainment", _ATTAINED): [
            Plot(k, partial(_attainment, each)) for k, each in drawn.items() if each.medians
        ],
    }
    for (word, caption), own in plots.items():
        if own:
            labels = _titles(next(iter(drawn.values())).trade_off)
            caption = sentences(caption, remarks)
            yield from figure_of(comparison, word + ending, word, caption, own, names, labels)


def _figures(
    comparison: Comparison, ending: str, drawn: dict[str, _Drawn], names: list[str], remarks: str
) -> Iterator[Chart]:
    for number, (problem, each) in enumerate(drawn.items(), start=1):
        name = f"front{ending}_{comparison.key}" + f"_{number}" * (len(drawn) > 1)
        sheet = sheet_for(comparison.options, title := f"{problem}: front", len(each.knee) == 3)
        caption = sentences(_BEST, "Better is lower on each axis." * (len(each.knee) > 3), remarks)
        yield Chart(name, title, caption, sheet.width, partial(_figure, sheet, each, names))


def _scatter(drawn: _Drawn, axes: Any) -> None:
    signs, highest = drawn.trade_off.signs, _frame(drawn, list(drawn.fronts.values()), axes)
    for at, front in drawn.fronts.items():
        look = style.line_style(at) | {"linestyle": "", "markersize": 2.5}
        axes.plot(*(front[(front <= highest).all(axis=1)] * signs).T, **look)
    axes.plot(*(drawn.knee * signs)[:, None], **_KNEE)


def _attainment(drawn: _Drawn, axes: Any) -> None:
    for at, line in drawn.medians.items():
        look = style.line_style(at) | {"markevery": (at / 30, 0.25)}
        axes.step(*(line * drawn.trade_off.signs).T, where="post", **look)
    _frame(drawn, list(drawn.medians.values()), axes)


def _frame(drawn: _Drawn, shown: Sequence[Array], axes: Any) -> Array:
    """Shows the scored box, and the nearest part of each front. Returns the far corner."""
    scaled = [drawn.scale.applied(each) for each in shown if len(each)]
    reach = max(1.0, *(1.5 * each.max(axis=1).min() for each in scaled))
    seen = np.vstack([each[(each <= reach).all(axis=1)] for each in scaled])
    low, high = seen.min(axis=0), seen.max(axis=0)
    margins = 0.05 * np.where(high > low, high - low, 1.0)
    ends = drawn.scale.ideal + np.array([low - margins, high + margins]) * drawn.scale.widths
    for name, pair in zip("xyz", np.sort(ends * drawn.trade_off.signs, axis=0).T, strict=False):
        axes.set(**{f"{name}lim": pair})
        ticks = plain_ticks(*pair)
        getattr(axes, f"{name}axis").set_ticks([*ticks], [*ticks.values()])
    return ends[1]


def _figure(sheet: Sheet, drawn: _Drawn, names: list[str]) -> Figure:
    figure, titles = (
        Figure(figsize=(sheet.width, 3.8), layout="constrained"),
        _titles(drawn.trade_off),
    )
    if len(titles) == 3:
        axes: Any = figure.add_subplot(projection="3d", computed_zorder=False)
        _scatter(drawn, axes)
        axes.set(xlabel=titles[0], ylabel=titles[1], zlabel=titles[2])
        axes.set_box_aspect(None, zoom=0.88)
        axes.view_init(elev=22, azim=35)
    else:
        _parallel_axes(drawn, titles, figure.add_subplot())
    keys = [Line2D([], [], **style.line_style(at)) for at in range(len(names))]
    names = [shortened(name, 24) for name in names]
    figure.legend(keys, names, loc="outside lower center", ncols=int(sheet.width / 1.7))
    figure.suptitle(sheet.title)
    return figure


def _parallel_axes(drawn: _Drawn, titles: Sequence[str], axes: Any) -> None:
    box = Scale(*(end(np.vstack([*drawn.fronts.values()]), axis=0) for end in (np.min, np.max)))
    box = box._replace(reference=np.where(box.widths > 0, box.reference, drawn.scale.reference))
    for at, front in drawn.fronts.items():
        look = style.line_style(at) | {"marker": "", "linewidth": 0.6, "alpha": 0.5}
        axes.plot(box.applied(front).T, **look)
    axes.plot(box.applied(drawn.knee), **_KNEE)
    for place, ends in enumerate(np.transpose(box) * drawn.trade_off.signs[:, None] + 0.0):
        axes.plot([place, place], [0, 1], color=style.INK, linewidth=0.7)
        for height, value in zip((-0.06, 1.04), ends, strict=True):
            axes.text(place, height, f"{value:.4g}", ha="center", va="center", size=7)
    axes.set(ylim=(-0.1, 1.1), yticks=[], xticks=range(len(titles)), xticklabels=titles)
    axes.tick_params(length=0)
    axes.set_frame_on(False)
