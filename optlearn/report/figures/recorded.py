"""Which recorded runs the figures of steps show: the first of each optimizer on each problem."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.figures.shown import shown_optimizers, shown_problems
from optlearn.report.prose.wording import sentences

_MOST_PROBLEMS = 6


class Recorded(NamedTuple):
    """The first runs on one problem."""

    comparison: Comparison
    problem: str
    name: str  # for files
    artifacts: dict[str, dict[str, Any]]  # by optimizer
    remark: str  # what is left out


def recorded(selection: Selection) -> Iterator[Recorded]:
    results = selection.results
    if not any(each.record for each in results.optimizers.values()):
        return
    for comparison in selection.comparisons:
        runs = comparison.runs[comparison.runs["status"] == "ok"]
        firsts = runs.sort_values("run", kind="stable").drop_duplicates(["problem", "optimizer"])
        optimizers, fewer_optimizers = shown_optimizers(comparison, firsts["optimizer"])
        problems, fewer_problems = shown_problems(comparison, runs["problem"], _MOST_PROBLEMS)
        for number, problem in enumerate(problems, 1):
            ids = {
                run.optimizer: run.Index
                for run in firsts[firsts["problem"] == problem].itertuples()
            }
            found = {label: results.artifacts(ids[label]) for label in optimizers if label in ids}
            if found := {label: each for label, each in found.items() if "steps" in each}:
                remark = sentences(fewer_optimizers, fewer_problems)
                yield Recorded(comparison, problem, f"{comparison.key}_{number}", found, remark)
