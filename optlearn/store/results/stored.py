"""One experiment's store."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from optlearn.base.arrays import Array
from optlearn.base.digest import digest, replaced
from optlearn.base.errors import InputError
from optlearn.base.evidence.versions import CODE, Version
from optlearn.store.database import open_store
from optlearn.store.finding import store_version
from optlearn.store.manifest import (
    DATA,
    OPTIMIZER_CODE,
    OPTIMIZER_SETTINGS,
    PROBLEM_CODE,
    PROBLEM_SETTINGS,
)
from optlearn.store.packing import unpack_array, unpack_artifacts
from optlearn.store.results import runs_table
from optlearn.store.results.facts import OptimizerFacts, ProblemFacts, read_problem
from optlearn.store.results.imported import ImportedResults, read_rivals
from optlearn.store.results.interface import Identity, Results
from optlearn.store.results.migration import NO_RESULT, migrated_problem, migrated_runs


@dataclass(kw_only=True)
class StoredResults(Results):
    """The finished runs of the current grid in its order, then those of its imported rivals."""

    _manifest: Mapping[str, Any]
    _versions: list[Version]
    _rows: pd.Series  # each run's row in the store
    _invalid: pd.Index  # runs stored as successes, with an infinite value
    _imported: ImportedResults

    def traces(self) -> Iterator[tuple[int, Array]]:
        signs = self.runs["problem"].map(self.sign)
        yield from self._rescored(
            (run, unpack_array(content).reshape(-1, 2) * [1, signs[run]])
            for run, content in self._read("trace", "ok")
        )
        yield from self._imported.traces()

    def points(self) -> Iterator[tuple[int, Array]]:
        return ((run, unpack_array(content)) for run, content in self._read("point", "ok"))

    def artifacts(self, run: int) -> dict[str, Any]:
        if run not in self._rows.index:
            return {}
        with open_store(self.folder, verify=False) as store:
            return unpack_artifacts(store.payload("artifacts", int(self._rows[run])))

    def failures(self) -> Iterator[tuple[int, str]]:
        for run, text in self._read("traceback", "failed"):
            yield (
                run,
                text or (NO_RESULT if run in self._invalid else "it has since been run again"),
            )

    def problem_identity(self, label: str) -> Identity:
        parts = self._manifest["problems"][label]["parts"]
        settings = digest(parts[PROBLEM_SETTINGS], parts[DATA])
        return self._identity(settings, parts[PROBLEM_CODE])

    def optimizer_identity(self, label: str) -> Identity:
        parts = self._manifest["optimizers"].get(label, {}).get("parts")
        if not parts:
            return super().optimizer_identity(label)
        settings, code = parts[OPTIMIZER_SETTINGS], parts[OPTIMIZER_CODE]
        return self._identity(digest(settings), code)

    def _identity(self, settings: str, code: Any) -> Identity:
        """A version's key belongs to one store. What it rests on can be compared between two."""
        text = str(code)
        own = [each for each in self._versions if each.key in text]
        checksums = {each.key: each.states.get(CODE, "a program") for each in own}
        inputs = tuple(
            (name, state)
            for each in own
            for name, state in each.states.items()
            if name != CODE and name not in each.outputs
        )
        return Identity(settings, digest(replaced(code, checksums)), inputs)

    def _read(self, part: str, status: str) -> Iterator[tuple[int, Any]]:
        """One at a time, as all of them together may not fit in memory."""
        wanted = self.runs.index[self.runs["status"] == status]
        with open_store(self.folder, verify=False) as store:
            for run, row in self._rows[self._rows.index.isin(wanted)].to_dict().items():
                yield run, store.payload(part, row)


def open_results(folder: Path, verify: bool = True) -> StoredResults:
    version = store_version(folder)  # before reading, as a run may be stored meanwhile
    with open_store(folder, verify=verify) as store:
        manifest = store.manifest()
        if manifest is None:
            raise InputError(f"there are no results in {folder} yet")
        pairs = runs_table.planned_pairs(manifest)
        stored = runs_table.current_runs(store, pairs)
        machines = store.environments()
        versions = [each for owned in store.versions().values() for each in owned]
    problems = {label: _problem(each["facts"]) for label, each in manifest["problems"].items()}
    runs = migrated_runs(runs_table.with_columns(stored, manifest))
    invalid = runs.index[runs["status"] != stored["status"]]
    maximised = [label for label, facts in problems.items() if facts.sign < 0]
    runs["best"] = runs["best"].mask(runs["problem"].isin(maximised), 0.0 - runs["best"])
    if any(facts.constrained or facts.variables for facts in problems.values()):
        noted = runs.reindex(columns=["violation"])["violation"]
        runs["violation"] = noted.fillna(0.0).where(runs["status"] == "ok")
    imported = ImportedResults.of(read_rivals(manifest), problems, first_id=len(runs))
    if len(imported.runs):
        runs = runs_table.with_types(pd.concat([runs.assign(imported=False), imported.runs]))
    optimizers = {label: _optimizer(each) for label, each in manifest["optimizers"].items()}
    return StoredResults(
        name=folder.resolve().name,
        runs=runs,
        planned=int(pairs["last_run"].sum()) + imported.planned,
        problems=problems,
        optimizers=optimizers | imported.optimizers,
        summaries=imported.summaries,
        experiment=manifest["experiment"],
        command=manifest["command"],
        notices=manifest["notices"],
        environments=[machines[number] for number in sorted(stored["environment"].unique())],
        checksums=manifest["checksums"],
        version=version,
        folder=folder,
        _manifest=manifest,
        _versions=versions,
        _rows=stored["id"],
        _invalid=invalid,
        _imported=imported,
    )


def _optimizer(entry: dict[str, Any]) -> OptimizerFacts:
    """Where a release did not say which settings were given, those in the key stand for them."""
    in_key = entry.get("parts", {}).get(OPTIMIZER_SETTINGS, ())
    return OptimizerFacts.read(entry["facts"], given=entry["facts"].get("given", list(in_key)))


def _problem(stored: dict[str, Any]) -> ProblemFacts:
    facts = read_problem(migrated_problem(stored))
    if facts.sign < 0 and facts.optimum is not None:
        facts.optimum = 0.0 - facts.optimum  # the store holds the negatives of its values
    return facts
