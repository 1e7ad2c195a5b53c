"""`optlearn fold`: the lowest conformation of each chain."""

from collections.abc import Sequence
from pathlib import Path

from optlearn.base.digest import digest
from optlearn.problems.protein.fasta import NamedSequence
from optlearn.report.stamp import recall, remember
from optlearn.store.finding import store_version


def update_folds(store: Path, records: Sequence[NamedSequence]) -> str:
    """The store's folder folds/, unless it is there already. Returns a summary for the terminal."""
    folder, origin = store / "folds", digest(store_version(store), records)
    if not (table := recall(folder, origin)):
        from optlearn.store.results import open_results  # these are slow to import
        from optlearn.tasks.fold.files import write_folds

        table, files = write_folds(open_results(store, verify=False), records, folder)
        if not files:
            return "No run succeeded."
        remember(folder, origin, files, table)
    return f"{table}\n\nEnergies, angles, PDB files and pictures: {folder}"
