"""Best points and traces as plain CSV."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from optlearn.base.arrays import Array
from optlearn.report.output import Output
from optlearn.store.results import Results

_KEYS = ["problem", "optimizer", "run", "fold"]


def points(results: Results) -> pd.DataFrame:
    """A row for each coordinate of each run's best point."""
    arrays = ((run, np.c_[np.arange(len(x)), x]) for run, x in results.points())
    frame = _long(results, arrays, ["coordinate", "value"], "violation")
    return frame.astype({"coordinate": int})


def traces(results: Results) -> pd.DataFrame:
    """A row for each mark of each run's trace. `gap` is empty where no optimum is known."""
    frame = _long(results, results.traces(), ["cost", "best"], "imported")
    optima = {label: facts.optimum for label, facts in results.problems.items()}
    gaps = frame["best"] - frame["problem"].map(optima).astype(float)
    return frame.assign(gap=gaps * frame["problem"].map(results.sign).astype(float) + 0.0)


def _long(
    results: Results, arrays: Iterator[tuple[int, Array]], names: list[str], extra: str
) -> pd.DataFrame:
    blocks = dict(arrays)
    keys = results.runs[results.runs.index.isin(blocks)].filter([*_KEYS, extra])
    rows = [blocks[run].reshape(-1, 2) for run in keys.index]
    frame = keys.loc[keys.index.repeat(list(map(len, rows)))].reset_index(drop=True)
    frame[names] = np.concatenate([np.empty((0, 2)), *rows])
    return frame


def write(results: Results, output: Output) -> None:
    output.csv("points.csv", points(results))
    output.csv("traces.csv", traces(results))
