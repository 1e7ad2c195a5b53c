"""IOHprofiler's files, which IOHanalyzer and iohinspector read."""

import json
import math
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from optlearn.base.arrays import Array
from optlearn.base.safe_text import file_stem
from optlearn.report.output import Output
from optlearn.store.results import Results

_FORMAT_VERSION = "0.3.18"
_FIRST_OWN_ID = 1001  # clear of the suites' numbers
_IDS_A_SUITE = 100


class _Function(NamedTuple):
    id: int
    name: str
    suite: str
    instance: int
    sign: int = 1  # -1 where raw_y is a value that was maximised, and not a gap


def write(results: Results, output: Output) -> None:
    """The format has no place for a failed run, so an algorithm's `info` counts them."""
    functions = _functions(results)
    problems = results.runs["problem"]
    traces = {run: _gaps(results, problems[run], trace) for run, trace in results.traces()}
    traces = {run: _improvements(trace) for run, trace in traces.items() if len(trace)}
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
            blocks = (_block(traces[run] * [1, function.sign]) for run in part.index)
            output.text(f"{folder}/{path}", "".join(blocks))
            entries = [
                _entry(traces[run], points.get(run, np.empty(0)), functions[problem])
                for run, problem in part["problem"].items()
            ]
            scenarios.append({"dimension": int(dim), "path": path, "runs": entries})
        description = {
            "version": _FORMAT_VERSION,
            "suite": function.suite,
            "function_id": function.id,
            "function_name": function.name,
            "maximization": function.sign < 0,
            "algorithm": {"name": optimizer, "info": _info(results, cell, len(kept))},
            "attributes": ["evaluations", "raw_y"],
            "scenarios": scenarios,
        }
        output.text(f"{folder}/IOHprofiler_{stem}.json", json.dumps(description))


def _functions(results: Results) -> dict[str, _Function]:
    """A suite's functions keep their numbers. Other problems are numbered in the grid's order.

    Readers tell functions apart by their ids alone, so a second suite's start at 101, and so on.
    """
    functions = {}
    suites: dict[str, int] = {}
    ids: dict[str, int] = {}  # by what a function is, apart from its dimension and instance
    for spare_id, (label, facts) in enumerate(results.problems.items(), start=_FIRST_OWN_ID):
        family, sign = facts.family, facts.sign if facts.optimum is None else 1
        if family.kind != "suite":
            functions[label] = _Function(spare_id, label, "optlearn", 1, sign)
            continue
        suite, number = re.sub(r"\s", "", family.title), facts.function
        settings = {k: v for k, v in facts.settings.items() if k not in ("dim", *family.pooled)}
        function = repr([facts.name, settings, number])
        if function not in ids:
            offset = _IDS_A_SUITE * suites.setdefault(suite, len(suites))
            own = number + offset if type(number) is int else -1
            ids[function] = (
                own if 0 <= own < _FIRST_OWN_ID and own not in ids.values() else spare_id
            )
        instance = next(
            (each for each in map(facts.described, family.pooled) if type(each) is int), 1
        )
        name = str(facts.title or number or label)
        functions[label] = _Function(ids[function], name, suite, instance, sign)
    return functions


def _improvements(trace: Array) -> Array:
    """The first row, which a reader needs to find a run's start, each gain, and the end."""
    costs = np.ceil(trace[:, 0])
    trace = np.column_stack([costs, trace[:, 1]])[np.append(costs[:-1] < costs[1:], True)]
    kept = np.append(True, trace[1:, 1] < trace[:-1, 1])
    kept[-1] = True
    return trace[kept]


def _gaps(results: Results, problem: str, trace: Array) -> Array:
    """To be minimised, and from the first feasible point on. A reader needs a row at cost 1."""
    facts = results.problems[problem]
    gaps = (trace - [0, facts.optimum or 0.0]) * [1, facts.sign]
    is_known = np.isfinite(gaps[:, 1])
    if not is_known.any():
        return gaps[:0]
    return np.vstack([[1, np.inf], gaps[is_known]]) if gaps[is_known][0, 0] > 1 else gaps[is_known]


def _info(results: Results, runs: pd.DataFrame, kept: int) -> str:
    failed = int((runs["status"] != "ok").sum())
    source = results.optimizers[runs["optimizer"].iloc[0]].imported
    remarks = [
        f"imported from {source}" if source else "",
        f"{failed} failed, left out" if failed else "",
        f"{rest} without a solution, left out" if (rest := len(runs) - kept - failed) else "",
    ]
    return "; ".join(filter(None, remarks))


def _block(rows: Array) -> str:
    return "evaluations raw_y\n" + "".join(f"{cost:.0f} {y!r}\n" for cost, y in rows.tolist())


def _entry(rows: Array, point: Array, function: _Function) -> dict[str, Any]:
    found, y = rows[rows[:, 1].argmin()].tolist()
    best = {"evals": math.ceil(found), "y": function.sign * y, "x": point.tolist()}
    return {"instance": function.instance, "evals": math.ceil(rows[-1, 0]), "best": best}
