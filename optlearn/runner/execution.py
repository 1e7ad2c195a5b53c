"""Running a grid: its source first, then whatever its store lacks."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from optlearn.base.errors import InputError
from optlearn.base.settings import Spec
from optlearn.core.registry import PROBLEMS
from optlearn.core.source import SourceRun
from optlearn.experiment.cells import RunId
from optlearn.experiment.folder_name import Input
from optlearn.experiment.grid import Grid
from optlearn.experiment.plugins.loading import Plugins
from optlearn.runner.messages import RunInputs
from optlearn.runner.missing import Due, planned_runs
from optlearn.runner.pools.dispatch import Pool, dispatch
from optlearn.runner.pools.local import LocalPool, usable_cores
from optlearn.runner.watcher import Correspondent, Watcher
from optlearn.store.database import FILE_NAME, Store, open_store
from optlearn.store.folder import claim, experiment_folder, set_aside
from optlearn.store.packing import unpack_array, unpack_artifacts

__all__ = ["Forecast", "Runner", "Watcher"]


@dataclass(frozen=True)
class Forecast:
    folder: Path
    planned: int
    notices: list[str]
    due: Counter[tuple[str, str]]  # (optimizer, reason) -> runs


@dataclass(frozen=True)
class Runner:
    plugins: Plugins
    watcher: Watcher
    out: Path = Path("results")
    jobs: int | None = None
    scheduler: Any = None  # an address or a Dask cluster
    fresh: bool = False
    harmless: Collection[str] = ()  # the words that notices gave for changes
    fail_fast: bool = False
    command: str = ""

    def forecast(self, grid: Grid, name: str, heir: Grid | None = None) -> Iterator[Forecast]:
        """What `run` would do, without writing anything."""
        if grid.source:
            source = Input.of(grid.source).folder_name(self.out)
            yield from self.forecast(grid.source, source, grid)
        folder, stored, old = experiment_folder(self.out, name), {}, None
        path = folder / FILE_NAME
        is_read = path.exists() and path.stat().st_size and not (self.fresh and heir is None)
        with open_store(folder) if is_read else nullcontext() as store:
            notices = self._settle(grid, store, is_dry=True)
            if store:
                stored, old = store.statuses(), store.manifest()
        due = Due(grid, stored, _drawn_on(heir) if heir else None)
        reasons = due.reasons(grid.manifest(self.command), old)
        self._check_programs(grid, due)
        yield Forecast(folder, due.planned, [*grid.notices, *notices], reasons)

    def _settle(self, grid: Grid, store: Store | None, is_dry: bool = False) -> list[str]:
        """Give the grid the keys of the versions at hand. Returns what to say of that."""
        keys = grid.provenance.settle(store, self.out, self.harmless, is_dry)
        if keys or grid.source:
            grid.file_under(keys)
        return grid.provenance.notices

    def _settle_source(self, grid: Grid) -> None:
        if (source := grid.source) is None:
            return
        self._settle_source(source)
        with self._source_store(source) if source.provenance.is_needed else nullcontext() as store:
            for notice in self._settle(source, store):
                self.watcher.notice(notice)

    @contextmanager
    def _source_store(self, source: Grid) -> Iterator[Store]:
        folder = self.out / Input.of(source).settle(self.out, None, self.watcher.notice)
        with claim(folder), open_store(folder, create=True, root=source.experiment.root) as store:
            yield store

    def run(self, grid: Grid, name: str) -> Path:
        """Bring an experiment's store up to its grid. Returns the folder."""
        folder = experiment_folder(self.out, name)
        source = grid.experiment.source
        is_own = source.resolve() == folder.resolve() if isinstance(source, Path) else False
        if is_own or (grid.source and Input.of(grid.source).folder_name(self.out) == name):
            raise InputError(f"'{name}' is also the folder of its source: use another --name")
        with claim(folder):
            if self.fresh and (place := set_aside(folder)):
                self.watcher.notice(f"The earlier results are now in {place}.")
            with open_store(folder, create=True, root=grid.experiment.root) as store:
                self._settle_source(grid)
                self._settle(grid, store)
                manifest = grid.manifest(self.command)
                due = Due(grid, store.statuses())
                self._check_programs(grid, due)
                self._announce(grid, store, due)
                self._complete(grid, store, store.add_grid(manifest, make_current=True), due)
        return folder

    def _announce(self, grid: Grid, store: Store, due: Due) -> None:
        for notice in (*grid.notices, *grid.provenance.notices):
            self.watcher.notice(notice)
        old = store.manifest()
        if old and (before := planned_runs(old)) > grid.planned:
            self.watcher.notice(
                f"This grid of {grid.planned:,} runs replaces the larger tables of {before:,} in "
                f"{store.folder}. The earlier runs stay in the store."
            )

    def _complete(self, grid: Grid, store: Store, number: int, due: Due) -> None:
        sources = self._sources(grid, due) if due.count else {}
        correspondent = Correspondent(grid, due, store, self.watcher)
        self.watcher.started(store.folder.name, due.planned, due.count, correspondent.expected)
        if not due.count:
            return
        inputs = RunInputs(self.plugins.bundle(), grid.datasets, sources, self._files(grid, due))
        with grid.provenance.observing(store), closing(self.pool(inputs)) as pool:
            for records, environment in dispatch(
                due.tasks(), due.count, pool, correspondent.answer
            ):
                store.add(records, number, environment)
                correspondent.finished(records)
                self.watcher.advanced(len(records))
                for record in filter(lambda record: record.traceback, records):
                    slot = due.slots[record.id.cell]
                    run = f"{slot.optimizer} on {slot.problem}, run {record.id.run}"
                    self.watcher.failed(run, str(record.traceback).splitlines()[-1])
                    if self.fail_fast:
                        return

    def _check_programs(self, grid: Grid, due: Due) -> None:
        """On a cluster, only the workers need them."""
        if self.scheduler is None and (specs := _journalled(grid, due)):
            from optlearn.runner.worker.costly import require_programs

            require_programs(specs)

    def _files(self, grid: Grid, due: Due) -> Mapping[str, Any]:
        if self.scheduler is None or not (specs := _journalled(grid, due)):
            return {}
        from optlearn.runner.worker.costly import pack_files

        return pack_files(specs)

    def pool(self, inputs: RunInputs) -> Pool:
        if self.scheduler is None:
            return LocalPool(self.jobs or usable_cores(), inputs)
        try:
            from optlearn.runner.pools.cluster import ClusterPool
        except ModuleNotFoundError as error:
            raise InputError(
                f"--scheduler needs the extra 'cluster' ({error}): pip install 'dask[distributed]'"
            ) from None
        return ClusterPool(self.scheduler, inputs, self.watcher.notice)

    def _sources(self, grid: Grid, due: Due) -> Mapping[RunId, SourceRun]:
        """The source's runs that the due ones build on, made now if they are missing."""
        needed = {run for slot in due.slots.values() for run in slot.cell.sources}
        if needed and isinstance(folder := grid.experiment.source, Path):
            with open_store(folder) as store:
                cells = grid.stored_source
                return {
                    run: _source_run(cells[run.cell].problem, run, store.succeeded(run))
                    for run in needed
                }
        if not needed or grid.source is None:
            return {}
        with self._source_store(source := grid.source) as store:
            missing = Due(source, store.statuses(), {run.cell for run in needed})
            if missing.count:
                # Tables that the source already has keep their own grid.
                number = store.add_grid(source.manifest(self.command), store.manifest() is None)
                self._complete(source, store, number, missing)
            problems = {
                slot.cell.key: PROBLEMS.resolved(posed)
                for slot in source.slots
                if isinstance(posed := slot.cell.subject, Spec)
            }
            found = {run: store.succeeded(run) for run in needed}
        return {run: _source_run(problems[run.cell], run, row) for run, row in found.items() if row}


def _journalled(grid: Grid, due: Due) -> list[Spec]:
    labels = {slot.problem for slot in due.slots.values()}
    subjects = [each for each in grid.subjects if each.label in labels and "journal" in each.facts]
    return [spec for each in subjects if isinstance(spec := each.folds[0], Spec)]


def _drawn_on(grid: Grid) -> set[str]:
    grid.file_under({})  # its source's keys may have changed
    return {run.cell for slot in grid.slots for run in slot.cell.sources}


def _source_run(problem: Spec, run: RunId, row: Any) -> SourceRun:
    best, cost, point, artifacts = row
    point, artifacts = unpack_array(point), unpack_artifacts(artifacts)
    return SourceRun(problem, run.run, best, cost, point, artifacts)
