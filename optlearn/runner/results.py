"""One experiment's stored results, as reports and exports read them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError
from optlearn.core.files import write_csv
from optlearn.runner.columns import COLUMNS, short_names
from optlearn.runner.packing import unpack_array, unpack_artifacts
from optlearn.runner.store import FIELDS, FILE_NAME, Store, open_store

_WHOLE = ("function", "dim", "fold", "seed", "budget", "values", "gradients", "iterations")
_REAL = ("best", "gap", "cost", "gradient_norm", "train_score", "test_score", "seconds")
_NOTED = ("dim", "train_score", "test_score")


@dataclass
class Results:
    """The finished runs of an experiment's current grid.

    `runs` is runs.csv, in the order of the grid. Its index is the id that `traces`, `points`
    and `artifacts` speak of. `problem` and `optimizer` hold labels, which are the keys of
    `problems` and `optimizers`. A problem has:

    - `name` and `settings`, for a registered problem, with the facts of its `describe()` and
      `optimum`; or
    - `dataset`, `model` and `error`, each with `name`, `label` and `settings`. The data set also
      has the facts of its `describe()`.

    An optimizer has `name`, `settings` (defaults included), `stop` and `gradient_cost`.
    """

    folder: Path
    runs: pd.DataFrame
    planned: int
    problems: dict[str, dict[str, Any]]
    optimizers: dict[str, dict[str, Any]]
    experiment: dict[str, Any]  # the file, after --set
    command: str
    notices: list[str]  # what the grid left out, and why
    environments: list[dict[str, str]]  # versions and hardware, one for each kind of worker
    checksums: dict[str, str]  # of data sets and plug-ins
    _stored: Any = None  # each run's row in the store

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def traces(self) -> Iterator[tuple[int, Array]]:
        """Rows of (cost, best value so far) for each successful run, read one at a time."""
        for run, content in self._read("trace", "ok"):
            yield run, unpack_array(content).reshape(-1, 2)

    def points(self) -> Iterator[tuple[int, Array]]:
        """The best point of each successful run, read one at a time."""
        return ((run, unpack_array(content)) for run, content in self._read("point", "ok"))

    def artifacts(self, run: int) -> dict[str, Any]:
        with open_store(self.folder, verify=False) as store:
            return unpack_artifacts(store.payload("artifacts", int(self._stored[run])))

    def failures(self) -> Iterator[tuple[int, str]]:
        """The traceback of each failed run; its last line is the message."""
        for run, text in self._read("traceback", "failed"):
            yield run, text or "it has since been run again"

    def write_runs(self) -> None:
        whole = [name for name in _WHOLE if self.runs[name].dtype.kind == "f"]
        write_csv(self.runs.astype(dict.fromkeys(whole, "Int64")), self.folder / "runs.csv")

    def _read(self, part: str, status: str) -> Iterator[tuple[int, Any]]:
        with open_store(self.folder, verify=False) as store:
            for run in self.runs.index[self.runs["status"] == status]:
                yield run, store.payload(part, int(self._stored[run]))


def experiment_folders(path: Path) -> list[Path]:
    """An experiment's folder, or those directly inside a folder of them."""
    path = path.parent if path.name == FILE_NAME else path
    if not path.is_dir():
        raise InputError(f"there is no folder {path}")
    stores = list(path.glob(FILE_NAME)) or sorted(path.glob(f"*/{FILE_NAME}"))
    if not stores:
        raise InputError(f"there are no results in {path}: no {FILE_NAME} in it or its folders")
    return [store.parent for store in stores]


def open_results(folder: Path, verify: bool = True) -> Results:
    with open_store(folder, verify=verify) as store:
        manifest = store.manifest()
        if manifest is None:
            raise InputError(f"there are no results in {folder} yet")
        runs = _current_runs(store, manifest)
        machines = store.environments()
    return Results(
        folder=folder,
        runs=_with_columns(runs, manifest),
        planned=len(manifest["cells"]) * manifest["runs"],
        problems={label: each["facts"] for label, each in manifest["problems"].items()},
        optimizers={label: each["facts"] for label, each in manifest["optimizers"].items()},
        experiment=manifest["experiment"],
        command=manifest["command"],
        notices=manifest["notices"],
        environments=[machines[number] for number in sorted(runs["environment"].unique())],
        checksums=manifest["checksums"],
        _stored=runs["id"].to_numpy(),
    )


def _current_runs(store: Store, manifest: Mapping[str, Any]) -> pd.DataFrame:
    names = ["id", "cell", "run", "environment", "notes", *FIELDS]
    cells = pd.DataFrame(manifest["cells"], columns=["cell", "problem", "optimizer", "fold"])
    keys, last_run = set(cells["cell"]), manifest["runs"]
    pages = (
        [row for row in page if row[1] in keys and row[2] <= last_run] for page in store.rows()
    )
    frames = [pd.DataFrame(page, columns=names) for page in pages if page]
    stored = pd.concat(frames) if frames else pd.DataFrame(columns=names)
    runs = cells.reset_index(names="position").merge(stored, on="cell")
    return runs.sort_values(["position", "run"], ignore_index=True)


def _with_columns(runs: pd.DataFrame, manifest: Mapping[str, Any]) -> pd.DataFrame:
    """The fixed columns, then the settings that vary, then what optimizers noted."""
    given = [
        pd.DataFrame([each["columns"] for each in manifest[f"{axis}s"].values()])
        .set_axis(list(manifest[f"{axis}s"]))
        .reindex(runs[axis])
        .set_axis(runs.index)
        for axis in ("problem", "optimizer")
    ]
    notes = pd.DataFrame([json.loads(text) for text in runs["notes"]], index=runs.index)
    prices = {key: each["facts"]["gradient_cost"] for key, each in manifest["optimizers"].items()}
    frame = pd.concat([runs, *given], axis=1).assign(gradient_cost=runs["optimizer"].map(prices))
    settings = [name for part in given for name in part if name not in COLUMNS]
    table = frame.reindex(columns=[*COLUMNS, *settings])
    for name in notes:
        if name in _NOTED:
            table[name] = notes[name].where(notes[name].notna(), table[name])
        elif name not in COLUMNS:
            table[name] = notes[name]
    table = table.astype(dict.fromkeys(_REAL, float))
    for name in (*_WHOLE, "run"):
        numbers = pd.to_numeric(table[name])
        table[name] = numbers.astype(float if numbers.isna().any() else int)
    return table.rename(columns=short_names(settings, table.columns))
