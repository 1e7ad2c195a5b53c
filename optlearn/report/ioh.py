"""IOHprofiler's files, which IOHanalyzer and iohinspector read."""

import json
import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from optlearn.core.arrays import Array
from optlearn.core.files import file_stem
from optlearn.report.output import Output
from optlearn.runner.results import Results

_FORMAT_VERSION = "0.3.18"
_FIRST_OWN_ID = 1001  # clear of CEC's numbers


class _Function(NamedTuple):
    id: int
    name: str
    suite: str


def write_ioh(results: Results, output: Output) -> None:
    """The format has no place for a failed run, so an algorithm's `info` counts them."""
    functions = _functions(results)
    traces = {run: _improvements(trace) for run, trace in results.traces() if len(trace)}
    points = dict(results.points())
    runs = results.runs.assign(id=results.runs["problem"].map(lambda label: functions[label].id))
    for (optimizer, _), cell in runs.groupby(["optimizer", "id"], sort=False):
        kept = cell[cell.index.isin(traces) & (cell["cost"] > 0)]
        if kept.empty:
            continue
        function, folder = functions[cell["problem"].iloc[0]], file_stem(optimizer)
        stem = f"f{function.id}_{file_stem(function.name)}"
        scenarios = []
        for dim, part in kept.groupby("dim", sort=False):
            path = f"data_{stem}/IOHprofiler_f{function.id}_DIM{int(dim)}.dat"
            rows = _gaps(results, part, traces)
            output.text(f"{folder}/{path}", "".join(map(_block, rows.values())))
            entries = [_entry(rows[run], points[run]) for run in part.index]
            scenarios.append({"dimension": int(dim), "path": path, "runs": entries})
        failed = int((cell["status"] != "ok").sum())
        description = {
            "version": _FORMAT_VERSION,
            "suite": function.suite,
            "function_id": function.id,
            "function_name": function.name,
            "maximization": False,
            "algorithm": {
                "name": optimizer,
                "info": f"{failed} failed, left out" if failed else "",
            },
            "attributes": ["evaluations", "raw_y"],
            "scenarios": scenarios,
        }
        output.text(f"{folder}/IOHprofiler_{stem}.json", json.dumps(description))


def _functions(results: Results) -> dict[str, _Function]:
    """CEC functions keep their numbers; other problems are numbered in the order of the grid."""
    return {
        label: _Function(facts["function"], facts["title"], "CEC2017")
        if facts.get("name") == "cec17"
        else _Function(number, label, "optlearn")
        for number, (label, facts) in enumerate(results.problems.items(), start=_FIRST_OWN_ID)
    }


def _improvements(trace: Array) -> Array:
    """The first row, which a reader needs to find a run's start, each gain, and the end."""
    costs = np.ceil(trace[:, 0])
    trace = np.column_stack([costs, trace[:, 1]])[np.append(costs[:-1] < costs[1:], True)]
    kept = np.append(True, trace[1:, 1] < trace[:-1, 1])
    kept[-1] = True
    return trace[kept]


def _gaps(results: Results, runs: pd.DataFrame, traces: dict[int, Array]) -> dict[int, Array]:
    optimum = results.problems[runs["problem"].iloc[0]].get("optimum") or 0.0
    return {run: traces[run] - [0, optimum] for run in runs.index}


def _block(rows: Array) -> str:
    return "evaluations raw_y\n" + "".join(f"{cost:.0f} {y!r}\n" for cost, y in rows.tolist())


def _entry(rows: Array, point: Array) -> dict[str, Any]:
    found, y = rows[rows[:, 1].argmin()].tolist()
    best = {"evals": math.ceil(found), "y": y, "x": point.tolist()}
    return {"instance": 1, "evals": math.ceil(rows[-1, 0]), "best": best}
