"""The lowest conformation of each protein."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from optlearn.base.arrays import Array
from optlearn.base.chain import coordinates
from optlearn.base.safe_text import file_stem
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import energy
from optlearn.report.figures.chart import Chart
from optlearn.report.figures.shown import shown_problems
from optlearn.report.prose.wording import listing, shortened
from optlearn.store.results.facts import ProteinFacts

_STYLES = {"A": ("#0072B2", "A, hydrophobic"), "B": ("#F0E4C8", "B, hydrophilic")}
_INK = "#333333"
_SIDE_INCHES = 5.0
_PLOT_AREA = (0.02, 0.08, 0.96, 0.82)
_MARGIN = 0.6  # bond lengths


def charts(selection: Selection) -> Iterator[Chart]:
    proteins = selection.results.problems_of(ProteinFacts)
    for comparison in selection.of_kind("protein"):
        best = comparison.best_runs()
        best = best[best["problem"].isin(shown_problems(comparison, best["problem"])[0])]
        points = selection.points(best.index)
        for run in best.itertuples():
            facts = proteins[run.problem]
            title = f"{shortened(facts.sequence, 40)}: energy {energy(run.value)}"
            baked = "" if selection.options.is_two_column else title
            name = f"conformation_{facts.space}_{file_stem(facts.sequence)}"
            caption = f"The lowest conformation of all runs, by {listing([run.optimizer])}."
            draw = partial(draw_conformation, facts.chain, facts.space, points[run.Index], baked)
            yield Chart(name, title, caption, _SIDE_INCHES, draw)


def draw_conformation(chain: str, space: str, angles: ArrayLike, title: str) -> Figure:
    """`chain` is the AB string, and `angles` are in radians."""
    positions = _along_principal_axes(coordinates(angles, space)[:, : 2 if space == "2d" else 3])
    low, high = positions.min(axis=0) - _MARGIN, positions.max(axis=0) + _MARGIN
    figure = Figure(figsize=(_SIDE_INCHES, _SIDE_INCHES))
    axes: Any = figure.add_axes(_PLOT_AREA, projection=None if space == "2d" else "3d")
    axes.set(**{f"{name}lim": ends for name, *ends in zip("xyz", low, high, strict=False)})
    if space == "2d":
        axes.set_aspect("equal")
    else:
        axes.set_box_aspect(high - low, zoom=1.3)
        axes.view_init(elev=55, azim=-75)
    axes.set_axis_off()

    bond_points = 0.8 * 72 * _SIDE_INCHES / (high - low).max()
    diameter = min(0.45 * bond_points, 24)
    colours = [_STYLES[residue][0] for residue in chain]
    rims = [diameter / 6] + [diameter / 24] * (len(chain) - 1)
    axes.plot(*positions.T, color=_INK, linewidth=diameter / 8, zorder=1, clip_on=False)
    beads = axes.scatter(*positions.T, s=diameter**2, c=colours, edgecolors=_INK, linewidths=rims)
    beads.set(zorder=2, clip_on=False)

    figure.suptitle(title, parse_math=False)
    figure.legend(handles=_keys(), loc="lower center", ncols=3, frameon=False)
    return figure


def _along_principal_axes(positions: Array) -> Array:
    """Turned, never mirrored, so that the longest extent lies across the page."""
    centred = positions - positions.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1].copy()
    axes[:, -1] *= np.sign(np.linalg.det(axes))
    return centred @ axes


def _keys() -> list[Line2D]:
    keys = [(*style, 0.6) for style in _STYLES.values()] + [("white", "first residue", 2.0)]
    return [
        Line2D([], [], ls="", marker="o", ms=9, mec=_INK, mfc=colour, mew=rim, label=label)
        for colour, label, rim in keys
    ]
