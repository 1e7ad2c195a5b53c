"""Bringing the report on one or more stores up to date."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from optlearn.core.seeds import digest
from optlearn.report.stamp import Report, recall, remember
from optlearn.runner.stores import store_version


def update_report(
    stores: Sequence[Path], folder: Path, verify: bool = True, **chosen: Any
) -> Report:
    """runs.csv and the report in `folder`, unless they are there already.

    `stores` are experiments' folders, which are merged, and `chosen` are `ReportOptions`.
    """
    origin = digest([(store.resolve().name, store_version(store)) for store in stores], chosen)
    if report := recall(folder, origin):
        return report

    from optlearn.report.build import write_report
    from optlearn.runner.results import open_results
    from optlearn.runner.results.merged import merge

    parts = [open_results(store, verify) for store in stores]
    results = parts[0] if len(parts) == 1 else merge(parts, folder.resolve().name)
    report = write_report(results, folder, **chosen)
    remember(report, origin)
    return report
