"""What a worker does: turn tasks into records. It never opens the store."""

import importlib.metadata
import platform
import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from optlearn.core.errors import InputError
from optlearn.core.optimizer import Outcome, Solver
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.seeds import Instance, derive_seed
from optlearn.core.source import SourceRun
from optlearn.core.version import __version__
from optlearn.learning.training import Dataset, train
from optlearn.runner.cells import Record, RunId, Task, Training
from optlearn.runner.packing import pack_array, pack_artifacts, to_json
from optlearn.runner.plugins import PluginBundle
from optlearn.runner.subjects import build_problem

# A batch of tiny runs is handed back after this long, so little is ever unsaved.
_SLICE_SECONDS = 0.2
_MEASURES = (
    *("stop", "best", "gap", "values", "gradients", "cost", "iterations", "gradient_norm"),
    "budget",
)


@dataclass(frozen=True)
class Supplies:
    """What a worker is sent once, so that it needs no shared disk."""

    plugins: PluginBundle
    datasets: Mapping[str, Dataset]
    sources: Mapping[RunId, SourceRun]


class Delivery(NamedTuple):
    records: list[Record]  # of the first tasks of a batch
    environment: dict[str, str]


def run_batch(tasks: Sequence[Task], supplies: Supplies) -> Delivery:
    records, deadline = [], time.monotonic() + _SLICE_SECONDS
    for task in tasks:
        records.append(_run(task, supplies))
        if records[-1].traceback or time.monotonic() > deadline:
            break
    return Delivery(records, environment())


def failure(task: Task, text: str, seconds: float | None = None) -> Record:
    fields = _terms(task) | {"status": "failed", "seconds": seconds}
    return Record(RunId(task.cell.key, task.run), fields, traceback=text.strip())


def _run(task: Task, supplies: Supplies) -> Record:
    start = time.perf_counter()
    try:
        outcome = _solve(task, supplies)
        measures = {name: getattr(outcome, name) for name in _MEASURES}
        fields = _terms(task) | measures | {"status": "ok", "seconds": time.perf_counter() - start}
        return Record(
            RunId(task.cell.key, task.run),
            fields,
            notes=to_json(outcome.notes | _source_cost(task, supplies)),
            point=pack_array(outcome.point),
            trace=pack_array(outcome.trace),
            artifacts=pack_artifacts(outcome.artifacts),
        )
    except (Exception, SystemExit) as error:
        return failure(task, _describe(error), time.perf_counter() - start)


def _solve(task: Task, supplies: Supplies) -> Outcome:
    cell, solver = task.cell, None
    instance = Instance(cell.seed, task.run)
    if any(source not in supplies.sources for source in cell.sources):
        raise InputError("a run of the source experiment that it builds on has failed")
    if method := cell.method:
        optimizer = OPTIMIZERS.build(method.optimizer)
        sources = [supplies.sources[source] for source in cell.sources]
        solver = Solver(
            optimizer, method.stop, method.gradient_cost, _seed(task), instance, sources
        )
    if isinstance(posed := cell.subject, Training):
        dataset = supplies.datasets[posed.dataset]
        return train(dataset, posed.fold, posed.model, posed.error, solver, instance, posed.tuning)
    assert solver
    return solver.solve(build_problem(posed))


def _seed(task: Task) -> int:
    return derive_seed(task.cell.seed, task.run, task.cell.stream)


def _terms(task: Task) -> dict[str, Any]:
    method = task.cell.method
    return {"seed": _seed(task), "budget": method and method.stop.budget}


def _source_cost(task: Task, supplies: Supplies) -> dict[str, float]:
    costs = [supplies.sources[source].cost for source in task.cell.sources]
    return {"source_cost": sum(costs)} if costs else {}


def _describe(error: BaseException) -> str:
    """The traceback, with the whole message on its last line."""
    *frames, last = traceback.format_exception(error)
    last = str(error) if isinstance(error, InputError) else last
    return "".join(frames) + " ".join(last.split())


@cache
def environment() -> dict[str, str]:
    libraries = ("numpy", "scipy", "numba", "tensorflow")
    return {
        "optlearn": __version__,
        "python": platform.python_version(),
        **{name: _installed_version(name) for name in libraries},
        "system": f"{platform.system()} {platform.machine()}",
        "processor": _processor(),
    }


def _installed_version(name: str) -> str:
    return next((each.version for each in importlib.metadata.distributions(name=name)), "none")


def _processor() -> str:
    listing = Path("/proc/cpuinfo")  # on Linux, platform.processor() is empty
    lines = listing.read_text(encoding="utf-8").splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, None) or platform.processor()
