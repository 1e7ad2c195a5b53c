"""The critical-difference diagram (Demsar 2006), with bars from the pairwise signed-rank tests."""

import math
from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from optlearn.report import captions
from optlearn.report.figures import style
from optlearn.report.figures.style import INK, Plate
from optlearn.report.suite import Suite

# In inches.
_ROW = 0.19
_BAR = 0.075
_SIDE = 2.25


def plates(suite: Suite) -> Iterator[Plate]:
    if len(suite.medians) < 2 or suite.mean_ranks.empty:
        return
    differing = suite.pairs[suite.pairs["differ"]]
    differ = set(zip(differing["first"], differing["second"], strict=True))
    bars = [] if suite.pairs.empty else cliques(list(suite.mean_ranks.index), differ)
    caption = captions.sentences(
        "Mean ranks, the best on the left.",
        "" if suite.pairs.empty else "A bar joins optimizers of which no two differ significantly.",
        captions.across_problems(suite),
        captions.protocol(suite.runs, suite.results),
    )
    yield Plate(f"critical_difference_{suite.key}", caption, _draw(suite, bars))


def cliques(ordered: Sequence[str], differ: set[tuple[str, str]]) -> list[tuple[int, int]]:
    """First and last places of the longest stretches in which no two differ."""
    found: list[tuple[int, int]] = []
    for first in range(len(ordered)):
        last = first
        while last + 1 < len(ordered) and not any(
            (member, ordered[last + 1]) in differ for member in ordered[first : last + 1]
        ):
            last += 1
        if last > first and not (found and last <= found[-1][1]):
            found.append((first, last))
    return found


def _draw(suite: Suite, bars: list[tuple[int, int]]) -> Figure:
    ranks, count = suite.mean_ranks, len(suite.mean_ranks)
    half, under_bars = math.ceil(count / 2), _BAR * len(bars) + 0.22
    depth = under_bars + _ROW * half
    figure = Figure(figsize=(style.WIDTH, depth + 0.6))
    untested = " (too few problems to test)" if suite.pairs.empty else ""
    figure.suptitle(f"{suite.title}: mean rank{untested}", y=1 - 0.08 / (depth + 0.6))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, style.WIDTH), ylim=(depth, -0.6))
    axes.set_axis_off()

    def place(rank: float) -> float:
        return _SIDE + (rank - 1) / (count - 1) * (style.WIDTH - 2 * _SIDE)

    axes.plot([place(1), place(count)], [0, 0], color=INK, linewidth=0.8)
    for rank in range(1, count + 1, math.ceil(count / 12)):
        axes.plot([place(rank)] * 2, [0, -0.05], color=INK, linewidth=0.8)
        axes.text(place(rank), -0.07, str(rank), ha="center", va="bottom", fontsize=7)
    for at, (label, rank) in enumerate(ranks.items()):
        is_left = at < half
        y = under_bars + _ROW * (at if is_left else count - 1 - at)
        x = place(1) - 0.1 if is_left else place(count) + 0.1
        axes.plot([place(rank), place(rank), x], [0, y, y], color="#777777", linewidth=0.6)
        name = style.shortened(captions.starred(suite, str(label)), 34)
        text = f"{name}  {rank:.2f} " if is_left else f" {rank:.2f}  {name}"
        size = 8 if len(name) < 26 else 6.5
        axes.text(x, y, text, ha="right" if is_left else "left", va="center", fontsize=size)
    for at, (first, last) in enumerate(bars):
        ends = [place(ranks.iloc[first]) - 0.02, place(ranks.iloc[last]) + 0.02]
        axes.plot(ends, [0.1 + _BAR * at] * 2, color=INK, linewidth=2.5, solid_capstyle="butt")
    return figure
