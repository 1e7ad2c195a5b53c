"""What architecture searches tried, and what they chose."""

from collections.abc import Iterator

import pandas as pd

from optlearn.report.analysis.candidates import candidate_log, searches
from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.prose import captions
from optlearn.report.table import Panel, Table, group, number, significant, whole


def tables(selection: Selection) -> Iterator[Table]:
    logs = [(each, each.remembered(log_of)) for each in selection.comparisons]
    if logs := [(comparison, log) for comparison, log in logs if len(log)]:
        data = pd.concat([log for _, log in logs], ignore_index=True)
        yield Table("candidates", data, [_panel(*pair) for pair in logs])


def log_of(comparison: Comparison) -> pd.DataFrame:
    return candidate_log(comparison.results, comparison.runs)


def _panel(comparison: Comparison, log: pd.DataFrame) -> Panel:
    runs, groups = searches(comparison.runs), []
    runs = runs[runs.index.isin(log.index)]
    for problem, on_problem in runs.groupby("problem", sort=False):
        rows = []
        for label, own in on_problem.groupby("optimizer", sort=False):
            best = own["value"].idxmin()
            rows.append(
                [
                    label,
                    number(own["candidates"].median(), whole),
                    number(log.loc[own.index, "cost"].median(), whole),
                    number(comparison.sign(problem) * own.loc[best, "value"], significant),
                    str(comparison.results.artifacts(best).get("architecture", "")),
                ]
            )
        groups.append(group([captions.short_titles(comparison)[problem]], *zip(*rows, strict=True)))
    measure = captions.measure(comparison)
    caption = (
        "The median number of candidates in a search and the median cost of one, "
        f"then the best run's {measure} and architecture. The CSV file lists every candidate."
    )
    header = ["Problem", "Optimizer", "Candidates", "Cost of one", "Best run", "Architecture"]
    return Panel(f"{comparison.title}: candidates", caption, header, groups, keys=2)
