"""What each optimizer spent."""

from collections.abc import Iterator

import pandas as pd

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences
from optlearn.report.table import Panel, Table, group, number, significant, whole
from optlearn.report.tables.standings import stacked

_COUNTS = ["budget", "values", "gradients", "cost", "candidates", "source_cost"]


def tables(selection: Selection) -> Iterator[Table]:
    if comparisons := [each for each in selection.comparisons if len(each.runs)]:
        frames = list(map(_costs, comparisons))
        yield Table("costs", stacked(comparisons, frames), list(map(_panel, comparisons, frames)))


def _costs(comparison: Comparison) -> pd.DataFrame:
    runs = comparison.runs
    frame = comparison.cells[["runs", "failed"]].groupby("optimizer").sum()
    finished = runs[runs["status"] == "ok"]
    frame = frame.join(finished.groupby("optimizer")[_COUNTS].median())
    engines = runs["engine_used"].dropna().astype(str).groupby(runs["optimizer"])
    used = engines.agg(lambda each: ", ".join(each.unique()))
    frame["engine"] = used.reindex(frame.index, fill_value="")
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
            cells = [each if name == "engine" else number(each, form) for each in frame[name]]
            columns[name.replace("_", " ").capitalize()] = cells
    caption = sentences(
        "Runs and invalid values are totals;" if "invalid" in frame else "Runs are totals;",
        "the other figures are medians over the successful runs.",
        captions.terms(comparison, summaries=False),
    )
    title = f"{comparison.title}: costs"
    return Panel(title, caption, [*columns], [group([], *columns.values())])
