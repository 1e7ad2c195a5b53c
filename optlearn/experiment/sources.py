"""A results folder as an experiment's source. Its runs are taken as they are, and none is made."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from optlearn.base.errors import InputError
from optlearn.base.settings import Spec
from optlearn.core.registry import OPTIMIZERS, PROBLEMS, Registry
from optlearn.experiment.cells import RunId
from optlearn.store.database import open_store


class StoredCell(NamedTuple):
    problem: Spec
    optimizer: Spec
    is_plugin: bool  # of the optimizer
    runs: list[RunId]  # that succeeded


def stored_cells(folder: Path) -> dict[str, StoredCell]:
    """The cells of the folder's current grid, by their keys. Models' trainings are left out."""
    with open_store(folder) as store:
        manifest, statuses = store.manifest(), store.statuses()
    if manifest is None:
        raise InputError(f"there are no results in {folder} yet")
    cells = {}
    for key, problem, optimizer, _ in manifest["cells"]:
        posed = manifest["problems"][problem]["facts"]
        method = manifest["optimizers"][optimizer]["facts"]
        last = posed.get("runs", manifest["runs"])
        runs = [RunId(key, n) for n, is_ok in statuses.get(key, {}).items() if is_ok and n <= last]
        if runs and "dataset" not in posed:
            specs = _spec(PROBLEMS, posed), _spec(OPTIMIZERS, method)
            cells[key] = StoredCell(*specs, bool(method.get("plugin")), sorted(runs))
    return cells


def _spec(registry: Registry, facts: Mapping[str, Any]) -> Spec:
    """With the defaults of any settings that are newer than the store."""
    spec = Spec(facts["name"], facts["settings"])
    with suppress(InputError):  # a plug-in that is not loaded
        return registry.resolved(spec)
    return spec
