"""Completing a grid: its source first, then whatever its store lacks."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from optlearn.base.errors import InputError
from optlearn.core.source import SourceRun
from optlearn.experiment.folder_name import Input
from optlearn.experiment.grid import Grid
from optlearn.experiment.manifest import manifest_of
from optlearn.experiment.plugins.loading import Plugins
from optlearn.experiment.problems import PlannedProblem
from optlearn.learning.training import Dataset
from optlearn.runner.messages import RunInputs
from optlearn.runner.missing import Missing
from optlearn.runner.pools.dispatch import Pool, dispatch
from optlearn.runner.supervisor import Supervisor, Watcher
from optlearn.store.columns import RunId
from optlearn.store.database import FILE_NAME, Store, open_store
from optlearn.store.folder import claim, set_aside
from optlearn.store.manifest import planned_runs
from optlearn.store.packing import unpack_array, unpack_artifacts


class Forecast(NamedTuple):
    folder: Path
    planned: int
    notices: list[str]
    due: Counter[tuple[str, str]]  # (optimizer, reason) -> runs


@dataclass(frozen=True)
class Runner:
    """How runs are made. No result depends on it."""

    watcher: Watcher
    out: Path = Path("results")
    jobs: int | None = None
    scheduler: Any = None  # an address or a Dask cluster
    fresh: bool = False
    harmless: Collection[str] = ()  # the words that notices gave for changes
    fail_fast: bool = False
    command: str = ""

    def complete(self, grid: Grid, folder: Path) -> None:
        """Bring the folder's store up to the grid."""
        source = grid.source and Input.of(grid.source).default_folder(self.out)
        source_folder = source or grid.experiment.source
        if isinstance(source_folder, Path) and source_folder.resolve() == folder.resolve():
            raise InputError(
                f"'{folder.name}' is also the folder of its source: use another --name"
            )
        with self.claimed_store(folder, grid.experiment.root) as store:
            self._choose_source_versions(grid)
            grid.choose_versions(store, self.out, self.harmless)
            manifest, missing = manifest_of(grid, self.command), Missing(grid, store.statuses())
            self.require_programs(missing.problems)
            self.watcher.notices([*grid.notices, *grid.provenance.notices])
            if (old := store.manifest()) and (before := planned_runs(old)) > grid.planned:
                self.watcher.notice(
                    f"This grid of {grid.planned:,} runs replaces the larger tables of {before:,} "
                    f"in {folder}. The earlier runs stay in the store."
                )
            self._make(grid, missing, store, store.add_grid(manifest, make_current=True))

    def forecast(self, grid: Grid, folder: Path, user: Grid | None = None) -> Iterator[Forecast]:
        """What `complete` would do, without writing anything. `user` has this grid as source."""
        if source := grid.source:
            yield from self.forecast(source, Input.of(source).default_folder(self.out), grid)
        path = folder / FILE_NAME
        is_read = path.exists() and path.stat().st_size and (user or not self.fresh)
        with open_store(folder) if is_read else nullcontext() as store:
            grid.choose_versions(store, self.out, self.harmless, is_dry=True)
            stored, old = (store.statuses(), store.manifest()) if store else ({}, None)
        if user:
            user.plan_pairs()  # with this grid's final keys
        wanted = {run.key for pair in user.pairs for run in pair.sources} if user else None
        missing = Missing(grid, stored, wanted)
        self.require_programs(missing.problems)
        reasons = missing.reasons(manifest_of(grid, self.command), old)
        yield Forecast(folder, missing.planned, [*grid.notices, *grid.provenance.notices], reasons)

    @contextmanager
    def claimed_store(self, folder: Path, root: Path | None = None) -> Iterator[Store]:
        with claim(folder):
            if self.fresh and (place := set_aside(folder)):
                self.watcher.notice(f"The earlier results are now in {place}.")
            with open_store(folder, create=True, root=root) as store:
                yield store

    def require_programs(self, problems: Sequence[PlannedProblem]) -> None:
        """On a cluster, only the workers need them."""
        for problem in problems:
            if problem.program and self.scheduler is None:
                problem.program.caller.require_program()

    def pool(
        self,
        plugins: Plugins,
        problems: Sequence[PlannedProblem],
        datasets: Mapping[str, Dataset],
        sources: Mapping[RunId, SourceRun],
    ) -> Pool:
        """Each kind is loaded only once there is something to run."""
        if self.scheduler is None:
            from optlearn.runner.pools.local import LocalPool

            return LocalPool(self.jobs, RunInputs(plugins.bundle(), datasets, sources, {}))
        from optlearn.runner.worker.program_files import pack_files

        try:
            from optlearn.runner.pools.cluster import ClusterPool
        except ModuleNotFoundError as error:
            raise InputError(
                f"--scheduler needs the extra 'cluster' ({error}): pip install 'dask[distributed]'"
            ) from None
        inputs = RunInputs(plugins.bundle(), datasets, sources, pack_files(problems))
        return ClusterPool(self.scheduler, inputs, self.watcher.notice)

    def _make(self, grid: Grid, missing: Missing, store: Store, grid_number: int) -> None:
        sources = self._source_runs(grid, missing)
        supervisor = Supervisor(grid, missing, store, self.watcher)
        self.watcher.started(store.folder.name, missing.planned, missing.count, supervisor.calls)
        if not missing.count:
            return
        inputs = grid.experiment.plugins, missing.problems, grid.datasets, sources
        with grid.provenance.observing(store), closing(self.pool(*inputs)) as pool:
            for delivery in dispatch(missing.runs(), missing.count, pool, supervisor):
                store.add(records := delivery.records, grid_number, delivery.environment)
                supervisor.finished(records)
                if self.fail_fast and any(record.traceback for record in records):
                    return

    def _choose_source_versions(self, grid: Grid) -> None:
        if (source := grid.source) is None:
            return
        self._choose_source_versions(source)
        with self._source_store(source) if source.provenance.is_needed else nullcontext() as store:
            source.choose_versions(store, self.out, self.harmless)
        self.watcher.notices(source.provenance.notices)

    @contextmanager
    def _source_store(self, source: Grid) -> Iterator[Store]:
        folder = Input.of(source).folder(self.out, None, self.watcher.notice)
        with claim(folder), open_store(folder, create=True, root=source.experiment.root) as store:
            yield store

    def _source_runs(self, grid: Grid, missing: Missing) -> dict[RunId, SourceRun]:
        """Those that the missing runs build on. A source that is an experiment makes them now."""
        needed = {run for pair in missing.pairs.values() for run in pair.sources}
        if not needed:
            return {}
        source, found = grid.source, {}
        folder: Any = grid.experiment.source
        with self._source_store(source) if source else open_store(folder) as store:
            keys = {run.key for run in needed}
            if source and (lacking := Missing(source, store.statuses(), keys)).count:
                # Tables that the source already has keep their own grid.
                number = store.add_grid(manifest_of(source, self.command), store.manifest() is None)
                self._make(source, lacking, store, number)
            for run in needed:
                if row := store.succeeded(run):
                    best, cost, point, artifacts = row
                    payload = unpack_array(point), unpack_artifacts(artifacts)
                    problem = grid.source_pairs[run.key].problem
                    found[run] = SourceRun(problem, run.run, best, cost, *payload)
        return found
