"""Bringing the report on one or more stores up to date."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optlearn.base.digest import digest
from optlearn.report.output import rewriting
from optlearn.report.stamp import Report, recall, remember
from optlearn.store.finding import store_version

if TYPE_CHECKING:
    from optlearn.problems.protein.fasta import NamedSequence
    from optlearn.store.results.stored import StoredResults


def update_report(
    stores: Sequence[Path], folder: Path, verify: bool = True, **chosen: Any
) -> Report:
    """runs.csv and the report in `folder`, unless they are there already.

    `stores` are experiments' folders, which are merged, and `chosen` are `ReportOptions`.
    """
    origin = digest([(store.resolve().name, store_version(store)) for store in stores], chosen)
    if fields := recall(folder, origin):
        return Report(**fields | {"folder": folder})

    from optlearn.report.build import write_report
    from optlearn.store.results import open_results
    from optlearn.store.results.merged import merge

    parts = [open_results(store, verify) for store in stores]
    results = parts[0] if len(parts) == 1 else merge(parts, folder.resolve().name)
    report = write_report(results, folder, **chosen)
    remember(folder, origin, report.files, asdict(report) | {"folder": None})
    return report


def write_runs(results: "StoredResults") -> None:
    """Only runs.csv."""
    with rewriting(results.folder) as output:
        output.leave()
        output.csv("runs.csv", results.runs_csv())


def update_folds(store: Path, records: "Sequence[NamedSequence]") -> str:
    """The store's folder folds/, unless it is there already. Returns a summary for the terminal."""
    folder, origin = store / "folds", digest(store_version(store), records)
    if not (table := recall(folder, origin)):
        from optlearn.store.results import open_results
        from optlearn.tasks.fold.files import write_folds

        table, files = write_folds(open_results(store, verify=False), records, folder)
        if not files:
            return "No run succeeded."
        remember(folder, origin, files, table)
    return f"{table}\n\nEnergies, angles, PDB files and pictures: {folder}"
