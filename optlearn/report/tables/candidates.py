"""What architecture searches tried, and what they chose."""

from collections.abc import Iterator

import pandas as pd

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import significant, whole
from optlearn.report.prose import captions
from optlearn.report.table import Panel, Table, group, numbers


def tables(selection: Selection) -> Iterator[Table]:
    logs = [(each, each.candidates) for each in selection.comparisons]
    if logs := [(comparison, log) for comparison, log in logs if len(log)]:
        data = pd.concat([log for _, log in logs], ignore_index=True)
        yield Table("candidates", data, [_panel(*pair) for pair in logs])


def _panel(comparison: Comparison, log: pd.DataFrame) -> Panel:
    runs, groups = comparison.runs[comparison.runs.index.isin(log.index)], []
    for problem, on_problem in runs.groupby("problem", sort=False):
        own = on_problem.groupby("optimizer", sort=False)
        best = own["value"].idxmin()
        columns = (
            numbers(own["candidates"].median(), whole),
            numbers((log.loc[each.index, "cost"].median() for _, each in own), whole),
            numbers(comparison.sign(problem) * runs.loc[best, "value"], significant),
            [str(comparison.results.artifacts(run).get("architecture", "")) for run in best],
        )
        groups.append(group([captions.short_titles(comparison)[problem]], best.index, *columns))
    measure = captions.measure(comparison)
    caption = (
        "The median number of candidates in a search and the median cost of one, "
        f"then the best run's {measure} and architecture. The CSV file lists every candidate."
    )
    header = ["Problem", "Optimizer", "Candidates", "Cost of one", "Best run", "Architecture"]
    return Panel(f"{comparison.title}: candidates", caption, header, groups, keys=2)
