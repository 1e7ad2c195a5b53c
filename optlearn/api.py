"""The Python API."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import Count, Setting
from optlearn.core.objective import Objective as Objective
from optlearn.core.optimizer import Needs as Needs
from optlearn.core.problem import Problem
from optlearn.core.registry import DATASETS, ERRORS, MODELS, OPTIMIZERS, PROBLEMS, STRATEGIES
from optlearn.core.suite import Suite as Suite
from optlearn.experiment.folder_name import Input
from optlearn.experiment.grid import plan
from optlearn.experiment.problems import build_problem
from optlearn.learning.datasets.arrays import from_arrays as from_arrays
from optlearn.learning.datasets.dataset import Dataset as Dataset
from optlearn.problems.function.problem import from_function as from_function
from optlearn.runner.execution import Runner
from optlearn.runner.supervisor import Watcher
from optlearn.tasks.minimize.call import minimize as minimize

if TYPE_CHECKING:
    import pandas as pd

    from optlearn.learning.fitted_model import FittedModel

register_problem = PROBLEMS.register
register_optimizer = OPTIMIZERS.register
register_model = MODELS.register
register_error = ERRORS.register
register_dataset = DATASETS.register
register_strategy = STRATEGIES.register

PathLike = str | os.PathLike[str]


def problem(name: str, /, **settings: Any) -> Problem:
    """A registered problem, as in `problem("cec17", function=5, dim=30)`."""
    return build_problem(PROBLEMS.spec(name, settings))


class _Warner(Watcher):
    def notice(self, text: str) -> None:
        warnings.warn(text, stacklevel=2)

    def failed(self, run: str, message: str) -> None:
        self.notice(f"a run failed: {message}")


def run(
    config: PathLike | Mapping[str, Any],
    out: PathLike = "results",
    *,
    name: str | None = None,
    overrides: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: Any = None,
    fresh: bool = False,
    harmless: str | Sequence[str] = (),
    report: bool = True,
) -> "pd.DataFrame":
    """`optlearn run` on a file, or on a mapping of the same shape. Returns runs.csv.

    `overrides` are the texts of `--set`. `scheduler` is an address or a Dask cluster.
    A failed run is a warning, and a row with that status.
    """
    from optlearn.report import write, write_runs
    from optlearn.store.results import open_results

    jobs = Setting("jobs", Count | None).check(jobs)
    source = config if isinstance(config, Mapping) else Path(config)
    overrides = [overrides] if isinstance(overrides, str) else overrides
    words = [harmless] if isinstance(harmless, str) else harmless
    runner = Runner(_Warner(), Path(out), jobs, scheduler, fresh, words, command="Python API")
    with plan(source, overrides) as grid:
        folder = Input.of(grid).folder(runner.out, name, runner.watcher.notice)
        runner.complete(grid, folder)
    results = open_results(folder, verify=False)
    (write if report else write_runs)(results)
    return results.runs


def load(
    path: PathLike,
    what: Literal["runs", "points", "traces", "front", "candidates", "steps"] = "runs",
) -> "pd.DataFrame":
    """An experiment's stored runs, as in runs.csv.

    `points` has a row for each successful run, with its best point as an array in `x`.
    `traces` has a row for each recorded `cost` of each run, with the `best` value by then.
    `front` has a row for each point of each run's front, where there are several objectives.
    `candidates` has a row for each network that an architecture search tried.
    `steps` has a row for each iteration that `record: true` kept.
    """
    from optlearn.report.exports.csv import traces
    from optlearn.store.results import open_results

    if what not in (kinds := ("runs", "points", "traces", "front", "candidates", "steps")):
        raise InputError(unknown("what", what, kinds))
    results = open_results(Path(path))
    if what == "front":
        from optlearn.report.analysis.fronts import front_log

        return front_log(results)
    if what == "candidates":
        from optlearn.report.analysis.candidates import candidate_log

        return candidate_log(results, results.runs).reset_index(drop=True)
    if what == "steps":
        from optlearn.report.analysis.steps import step_log

        return step_log(results)
    if what == "points":
        points = dict(results.points())
        rows = results.runs.loc[list(points), ["problem", "optimizer", "run", "fold", "best"]]
        return rows.assign(x=list(points.values()))
    return traces(results) if what == "traces" else results.runs


def load_model(path: PathLike) -> "FittedModel":
    """A model that `optlearn fit` saved. `predict(frame)` gives a row for each of the frame's."""
    from optlearn.learning import model_file

    return model_file.load_model(Path(path))
