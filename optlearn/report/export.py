"""Runs in the forms that other tools read: the CEC competition's, IOHprofiler's and plain CSV."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError, unknown
from optlearn.core.files import file_stem
from optlearn.core.seeds import digest
from optlearn.core.suite import checkpoint_costs
from optlearn.core.trace import USUAL_CHECKPOINTS
from optlearn.report.ioh import write_ioh
from optlearn.report.output import Output, rewriting
from optlearn.report.statistics import RESOLUTION
from optlearn.runner.results import Results

_KEYS = ["problem", "optimizer", "run", "fold"]


def export(results: Results, format: Literal["cec", "ioh", "csv"]) -> Path:
    """Writes export/<format>/ in the experiment's folder, and returns it."""
    writers = {"cec": _write_cec, "ioh": write_ioh, "csv": _write_csv}
    if format not in writers:
        raise InputError(unknown("format", format, writers))
    if not (results.runs["status"] == "ok").any():
        raise InputError(f"{results.name} has no successful run to export")
    folder = results.folder / "export" / format
    with rewriting(folder) as output:
        writers[format](results, output)
    return folder


def points(results: Results) -> pd.DataFrame:
    """A row for each coordinate of each run's best point."""
    arrays = ((run, np.c_[np.arange(len(x)), x]) for run, x in results.points())
    return _long(results, arrays, ["coordinate", "value"]).astype({"coordinate": int})


def traces(results: Results) -> pd.DataFrame:
    """A row for each mark of each run's trace. `gap` is empty where no optimum is known."""
    frame = _long(results, results.traces(), ["cost", "best"])
    optima = {label: facts.get("optimum") for label, facts in results.problems.items()}
    return frame.assign(gap=frame["best"] - frame["problem"].map(optima).astype(float))


def _long(results: Results, arrays: Iterator[tuple[int, Array]], names: list[str]) -> pd.DataFrame:
    blocks = dict(arrays)
    keys = results.runs.loc[results.runs.index.isin(blocks), _KEYS]
    rows = [blocks[run].reshape(-1, 2) for run in keys.index]
    frame = keys.loc[keys.index.repeat(list(map(len, rows)))].reset_index(drop=True)
    frame[names] = np.concatenate([np.empty((0, 2)), *rows])
    return frame


def _write_csv(results: Results, output: Output) -> None:
    output.csv("points.csv", points(results))
    output.csv("traces.csv", traces(results))


def _write_cec(results: Results, output: Output) -> None:
    problems = {key: each for key, each in results.problems.items() if each.get("name") == "cec17"}
    runs = results.runs[results.runs["problem"].isin(problems)]
    if runs.empty:
        raise InputError(f"{results.name} has no runs on CEC 2017: try --format ioh or csv")
    finished = runs[runs["status"] == "ok"]
    if len(unbudgeted := finished.loc[finished["budget"].isna(), "optimizer"]):
        raise InputError(
            f"CEC files record fractions of the budget, and {unbudgeted.iloc[0]} ran without one"
        )
    budgets = finished["budget"].to_dict()
    bests = {
        run: _at(trace, checkpoint_costs(USUAL_CHECKPOINTS, int(budgets[run])))
        for run, trace in results.traces()
        if run in budgets
    }
    failed = np.full(len(USUAL_CHECKPOINTS), np.inf)
    for (problem, optimizer), cell in runs.groupby(["problem", "optimizer"], sort=False):
        facts = problems[problem]
        gaps = np.column_stack([bests.get(run, failed) for run in cell.index]) - facts["optimum"]
        gaps[gaps <= RESOLUTION] = 0
        name = f"{_algorithm(optimizer)}_{facts['function']}_{facts['dim']}.txt"
        output.text(name, "".join(" ".join(map(repr, row)) + "\n" for row in gaps.tolist()))


def _at(trace: Array, costs: list[int]) -> Array:
    """A run that ended early keeps its last value."""
    return np.append(np.inf, trace[:, 1])[np.searchsorted(trace[:, 0], costs, side="right")]


def _algorithm(label: str) -> str:
    """The organisers' scripts split a file's name at underscores."""
    stem = file_stem(label).replace("_", "-")
    return f"{stem}-{digest(label)[:6]}" if "_" in label and file_stem(label) == label else stem
