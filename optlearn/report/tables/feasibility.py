"""On problems with constraints: how many runs met them, and how far the others were."""

from collections.abc import Iterator

import pandas as pd

from optlearn.report.analysis.comparison import CELL, Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import Digits, scientific
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences
from optlearn.report.table import Number, Panel, Row, Table, contest
from optlearn.report.tables.stacking import stacked


def tables(selection: Selection) -> Iterator[Table]:
    if comparisons := [each for each in selection.comparisons if each.is_constrained]:
        frames = [each.feasibility.reset_index() for each in comparisons]
        panels = list(map(_panel, comparisons, frames))
        data = stacked(comparisons, frames)
        yield Table("feasibility", data, panels, is_telling=data["feasible_share"].min() < 1)


def _panel(comparison: Comparison, frame: pd.DataFrame) -> Panel:
    labels, titles = comparison.optimizers_with_runs, captions.row_titles(comparison)
    cells = frame.set_index(CELL)
    rows: list[Row] = [
        [titles[problem], *_cells(cells.loc[problem].reindex(labels))]
        for problem in frame["problem"].unique()
    ]
    totals = frame.groupby("optimizer")[["feasible", "runs"]].sum().reindex(labels)
    shares = contest(totals["feasible"] / totals["runs"], Digits(".{}%", 0), highest=True)
    caption = sentences(
        "The share of runs that ended at a feasible point. Where some did not, the mean violation",
        "of all finished runs follows in brackets.",
    )
    header = ["", *captions.names(comparison, labels)]
    return Panel(f"{comparison.title}: feasible runs", caption, header, [rows], [["All", *shares]])


def _cells(rows: pd.DataFrame) -> Iterator[Number]:
    shares = contest(rows["feasible_share"], _percent, highest=True)
    for share, violation in zip(shares, rows["mean_violation"], strict=True):
        remark = f" ({scientific(violation)})" if violation > 0 else ""
        yield Number(share.text + remark, share.bold and share.text != _percent(0))


def _percent(share: float) -> str:
    """Never 100% for nearly all, or 0% for a few."""
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.01), 0.99):.0%}"
