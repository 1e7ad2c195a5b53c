"""What each optimizer spent, in evaluations and in time."""

from collections.abc import Iterator

import pandas as pd

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import significant, whole
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences
from optlearn.report.table import Absent, Columns, Panel, Table, number, numbers
from optlearn.report.tables.stacking import table_of

_COUNTS = ["budget", "values", "gradients", "cost", "candidates", "source_cost"]
_EVALUATIONS = 200_000
_PASSES = 1_000_000  # of the test loop
_OTHER_PASSES = {"CEC 2022": 200_000}
_HEADINGS = {"t0": "T0", "t1": "T1", "t2": "T2", "complexity": "(T2 - T1) / T0"}


def tables(selection: Selection) -> Iterator[Table | Absent]:
    with_runs = [each for each in selection.comparisons if len(each.runs)]
    yield from table_of("costs", with_runs, _costs, _panel)
    timed = [each for each in selection.of_kind("suite") if each.family.timed_function is not None]
    for each in (each for each in timed if each.remembered(_times).empty):
        function = f"F{each.family.timed_function}"
        if len(_timed_runs(each)):
            yield Absent("complexity", f"the runs on {function} were stored without T0 and T1")
        elif len(each.problems) > 1:
            yield Absent("complexity", f"it needs runs on {function} of {each.family.title}")
    yield from table_of("complexity", timed, lambda each: each.remembered(_times), _times_panel)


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
    columns: Columns = {"Optimizer": captions.names(comparison, frame["optimizer"])}
    for name in frame.columns.drop("optimizer"):
        form = significant if name == "seconds" else whole
        if frame[name].any():
            cells = [each if name == "engine" else number(each, form) for each in frame[name]]
            columns[name.replace("_", " ").capitalize()] = cells
    caption = sentences(
        "Runs and invalid values are totals;" if "invalid" in frame else "Runs are totals;",
        "the other figures are medians over the successful runs.",
    )
    return Panel.of(f"{comparison.title}: costs", caption, columns)


def _timed_runs(comparison: Comparison) -> pd.DataFrame:
    runs, function = comparison.runs, comparison.family.timed_function
    problems = [each for each in comparison.problems if comparison.facts(each).function == function]
    runs = runs[(runs["status"] == "ok") & ~runs["imported"] & (runs["cost"] > 0)]
    return runs[runs["problem"].isin(problems)]


def _passes(comparison: Comparison) -> int:
    return _OTHER_PASSES.get(comparison.family.title, _PASSES)


def _times(comparison: Comparison) -> pd.DataFrame:
    """The CEC competitions' measure of an algorithm's own time: (T2 - T1) / T0."""
    runs = _timed_runs(comparison)
    firsts = runs.index[runs["run"] == 1]
    timings = pd.DataFrame(
        [timing for run in firsts if (timing := comparison.results.artifacts(run).get("timing"))]
    )
    if timings.empty:
        return timings
    each = (runs["seconds"] / runs["cost"]).groupby(runs["optimizer"], sort=False)
    frame = each.size().to_frame("runs")
    frame["t0"] = timings["pass"].median() * _passes(comparison)
    frame["t1"] = timings["evaluation"].median() * _EVALUATIONS
    frame["t2"] = each.mean() * _EVALUATIONS
    return frame.assign(complexity=(frame["t2"] - frame["t1"]) / frame["t0"]).reset_index()


def _times_panel(comparison: Comparison, frame: pd.DataFrame) -> Panel:
    columns: Columns = {"Optimizer": captions.names(comparison, frame["optimizer"])}
    columns |= {heading: numbers(frame[name], significant) for name, heading in _HEADINGS.items()}
    machines = comparison.results.environments
    processors = dict.fromkeys(each["processor"] for each in machines if each.get("processor"))
    caption = sentences(
        f"In seconds. T0 is {_passes(comparison):,} passes of the competition's test loop,",
        f"compiled. T1 is {_EVALUATIONS:,} evaluations of F{comparison.family.timed_function}, in",
        "batches of 100. T2 is the mean time of a run on it, scaled to as many evaluations. All",
        "were measured by the workers, while other runs may have been going on.",
        f"Processor: {'; '.join(processors)}." if processors else "",
    )
    return Panel.of(f"{comparison.title}: time complexity", caption, columns)
