"""`optlearn run`"""

from pathlib import Path
from typing import Any

import click

from optlearn.base.errors import InputError
from optlearn.cli import shared


@click.command()
@click.argument(
    "configs", metavar="CONFIG...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option("--fail-fast", is_flag=True, help="Stop at the first run that fails.")
@shared.runner_options
def run(
    configs: tuple[Path, ...],
    overrides: tuple[str, ...],
    dry_run: bool,
    name: str | None,
    **options: Any,
) -> None:
    """Run experiment files and write their tables. Stored runs are not repeated."""
    if name and len(configs) > 1:
        raise InputError("these files would share a folder: run each with its own --name")
    if dry_run:
        for config in configs:
            shared.run_due(config, name, overrides, dry_run, **options)
        return
    for config in configs[1:]:  # a slip in the last file should not wait for the first to end
        with shared.prepared(config, overrides, **options):
            pass
    failed = False
    for config in configs:
        failed |= shared.show_report(shared.run_due(config, name, overrides, **options))
        if failed and options["fail_fast"]:
            break
    if failed:
        raise SystemExit(shared.SOME_FAILED)
