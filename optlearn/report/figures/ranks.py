"""The critical-difference diagram (Demsar 2006), with bars from the pairwise signed-rank tests."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.figure import Figure

from optlearn.report.analysis.selection import Selection
from optlearn.report.figures.chart import PAGE, Chart, Sheet, sheet_for
from optlearn.report.figures.style import INK
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences, shortened

# In inches.
_ROW = 0.19
_BAR = 0.075
_CHARACTER = 0.062
_RANK = 0.5  # the room beside a name, for its rank and its line
_LEAST_AXIS = 0.9


def charts(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.comparisons:
        ranks, pairs = comparison.mean_ranks, comparison.pairs
        # Without tests it repeats a table. But a manuscript expects it, even of a trial run.
        if not comparison.is_ranked or (pairs.empty and not selection.options.is_two_column):
            continue
        differing = pairs[pairs["differ"]]
        differ = set(zip(differing["first"], differing["second"], strict=True))
        bars = [] if pairs.empty else cliques(list(ranks.index), differ)
        caption = sentences(
            "The best is on the left.",
            "" if pairs.empty else "A bar joins optimizers of which no two differ significantly.",
            captions.across_problems(comparison),
            captions.legend([comparison], captions.names(comparison, ranks.index)),
        )
        untested = " (too few problems to test)" if pairs.empty else ""
        title = f"{comparison.title}: mean rank{untested}"
        names = captions.names(comparison, ranks.index)
        sheet = sheet_for(selection.options, title, is_small=max(map(len, names)) <= 12)
        draw = partial(_draw, sheet, names, ranks.tolist(), bars)
        yield Chart(f"critical_difference_{comparison.key}", title, caption, sheet.width, draw)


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


def _draw(
    sheet: Sheet, names: list[str], ranks: list[float], bars: list[tuple[int, int]]
) -> Figure:
    count, half = len(ranks), math.ceil(len(ranks) / 2)
    longest = int(((sheet.width - _LEAST_AXIS) / 2 - _RANK) / _CHARACTER)
    names = [shortened(name, min(longest, 32)) for name in names]
    left, right = (
        max(_RANK + _CHARACTER * max(map(len, side)), 1.5 if sheet.width == PAGE else 0)
        for side in (names[:half], names[half:])
    )
    under_bars, above = _BAR * len(bars) + 0.22, 0.6 if sheet.title else 0.25
    depth = under_bars + _ROW * half
    figure = Figure(figsize=(sheet.width, depth + above))
    if sheet.title:
        figure.suptitle(sheet.title, y=1 - 0.08 / (depth + above))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, sheet.width), ylim=(depth, -above))
    axes.set_axis_off()

    def place(rank: float) -> float:
        return left + (rank - 1) / (count - 1) * (sheet.width - left - right)

    axes.plot([place(1), place(count)], [0, 0], color=INK, linewidth=0.8)
    for tick in range(1, count + 1, math.ceil(0.17 / (place(2) - place(1)))):
        axes.plot([place(tick)] * 2, [0, -0.05], color=INK, linewidth=0.8)
        axes.text(place(tick), -0.07, str(tick), ha="center", va="bottom", fontsize=7)
    for at, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        is_left = at < half
        y = under_bars + _ROW * (at if is_left else count - 1 - at)
        x = place(1) - 0.06 if is_left else place(count) + 0.06
        axes.plot([place(rank), place(rank), x], [0, y, y], color="#777777", linewidth=0.6)
        text = f"{name}  {rank:.2f} " if is_left else f" {rank:.2f}  {name}"
        axes.text(x, y, text, ha="right" if is_left else "left", va="center", fontsize=7)
    for at, (first, last) in enumerate(bars):
        ends = [place(ranks[first]) - 0.02, place(ranks[last]) + 0.02]
        axes.plot(ends, [0.1 + _BAR * at] * 2, color=INK, linewidth=2.5, solid_capstyle="butt")
    return figure
