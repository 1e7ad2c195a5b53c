"""The CEC competitions' measure of an algorithm's own time: (T2 - T1) / T0."""

from collections.abc import Iterator

import pandas as pd

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences
from optlearn.report.table import Absent, Panel, Table, group, number, significant
from optlearn.report.tables.standings import stacked

_EVALUATIONS = 200_000
_PASSES = 1_000_000  # of the test loop
_OTHER_PASSES = {"CEC 2022": 200_000}
_HEADINGS = {"t0": "T0", "t1": "T1", "t2": "T2", "complexity": "(T2 - T1) / T0"}


def tables(selection: Selection) -> Iterator[Table | Absent]:
    timed, frames = [], []
    for comparison in selection.of_kind("suite"):
        if (function := comparison.family.timed_function) is None:
            continue
        runs = comparison.runs[(comparison.runs["status"] == "ok") & ~comparison.runs["imported"]]
        problems = [p for p in comparison.problems if comparison.facts(p).function == function]
        runs = runs[runs["problem"].isin(problems) & (runs["cost"] > 0)]
        if len(frame := _times(comparison, runs)):
            timed.append(comparison)
            frames.append(frame)
        elif len(runs):
            yield Absent("complexity", f"the runs on F{function} were stored without T0 and T1")
        elif len(comparison.problems) > 1:
            yield Absent("complexity", f"it needs runs on F{function} of {comparison.family.title}")
    if timed:
        yield Table("complexity", stacked(timed, frames), list(map(_panel, timed, frames)))


def _passes(comparison: Comparison) -> int:
    return _OTHER_PASSES.get(comparison.family.title, _PASSES)


def _times(comparison: Comparison, runs: pd.DataFrame) -> pd.DataFrame:
    firsts = runs.index[runs["run"] == 1]
    timings = pd.DataFrame(
        [timing for run in firsts if (timing := comparison.results.artifacts(run).get("timing"))]
    )
    if timings.empty:
        return timings
    each = (runs["seconds"] / runs["cost"]).groupby(runs["optimizer"], sort=False)
    frame = pd.DataFrame(
        {
            "runs": each.size(),
            "t0": timings["pass"].median() * _passes(comparison),
            "t1": timings["evaluation"].median() * _EVALUATIONS,
            "t2": each.mean() * _EVALUATIONS,
        }
    )
    return frame.assign(complexity=(frame["t2"] - frame["t1"]) / frame["t0"]).reset_index()


def _panel(comparison: Comparison, frame: pd.DataFrame) -> Panel:
    rows = group(
        [],
        [captions.starred(comparison, label) for label in frame["optimizer"]],
        *([number(value, significant) for value in frame[name]] for name in _HEADINGS),
    )
    machines = comparison.results.environments
    processors = dict.fromkeys(each["processor"] for each in machines if each.get("processor"))
    caption = sentences(
        f"In seconds. T0 is {_passes(comparison):,} passes of the competition's test loop,",
        f"compiled. T1 is {_EVALUATIONS:,} evaluations of F{comparison.family.timed_function}, in",
        "batches of 100. T2 is the mean time of a run on it, scaled to as many evaluations. All",
        "were measured by the workers, while other runs may have been going on.",
        f"Processor: {'; '.join(processors)}." if processors else "",
    )
    header = ["Optimizer", *_HEADINGS.values()]
    return Panel(f"{comparison.title}: time complexity", caption, header, [rows])
