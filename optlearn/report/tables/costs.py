"""What each optimizer spent."""

from collections.abc import Iterator

import pandas as pd

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences
from optlearn.report.table import Panel, Table, group, number, significant, whole
from optlearn.report.tables.standings import stacked

# The table's columns, and the field or note of a run that each shows.
_COUNTS = {
    "budget": "budget",
    "values": "values",
    "gradients": "gradients",
    "cost": "cost",
    "candidates": "candidates",
    "source_cost": "source_cost",
}
_TEXTS = {"engine": "engine_used"}


def tables(selection: Selection) -> Iterator[Table]:
    if comparisons := [each for each in selection.comparisons if len(each.runs)]:
        frames = list(map(_costs, comparisons))
        yield Table("costs", stacked(comparisons, frames), list(map(_panel, comparisons, frames)))


def _costs(comparison: Comparison) -> pd.DataFrame:
    runs = comparison.runs
    frame = comparison.cells[["runs", "failed"]].groupby("optimizer").sum()
    finished = runs[runs["status"] == "ok"]
    counts = finished.reindex(columns=list(_COUNTS)).apply(pd.to_numeric, errors="coerce")
    frame = frame.join(counts.astype(float).groupby(finished["optimizer"]).median())
    for column, note in _TEXTS.items():
        texts = runs.reindex(columns=[note])[note].dropna().astype(str)
        used = texts.groupby(runs["optimizer"]).agg(lambda each: ", ".join(each.unique()))
        frame[column] = used.reindex(frame.index, fill_value="")
    frame["seconds"] = finished.groupby("optimizer")["seconds"].median()
    if runs["invalid"].any():
        frame["invalid"] = runs.groupby("optimizer")["invalid"].sum().astype(int)
    return frame.loc[comparison.optimizers_with_runs].reset_index()


def _panel(comparison: Comparison, frame: pd.DataFrame) -> Panel:
    columns: dict[str, list] = {
        "Optimizer": [captions.starred(comparison, label) for label in frame["optimizer"]]
    }
    for name in frame.columns.drop("optimizer"):
        form = significant if name == "seconds" else whole
        if frame[name].any():
            cells = [each if name in _TEXTS else number(each, form) for each in frame[name]]
            columns[name.replace("_", " ").capitalize()] = cells
    caption = sentences(
        "Runs and invalid values are totals;" if "invalid" in frame else "Runs are totals;",
        "the other figures are medians over the successful runs.",
        captions.terms(comparison, summaries=False),
    )
    title = f"{comparison.title}: costs"
    return Panel(title, caption, [*columns], [group([], *columns.values())])
