"""`optlearn run`"""

from pathlib import Path
from typing import Any

import click

from optlearn.cli import shared
from optlearn.core.errors import InputError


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
    names = [name or config.stem for config in configs]
    if len(set(names)) < len(names):
        raise InputError("two of these files would share a folder: run each with its own --name")
    if dry_run or len(configs) > 1:  # a slip in the last file should not wait for the first to end
        for config, folder in zip(configs, names, strict=True):
            with shared.prepared(config, overrides, **options) as (runner, grid):
                if dry_run:
                    shared.show_forecast(runner, grid, folder)
    if dry_run:
        return
    failed = False
    for config, folder in zip(configs, names, strict=True):
        failed |= shared.show_report(shared.run_due(config, folder, overrides, **options))
        if failed and options["fail_fast"]:
            break
    if failed:
        raise SystemExit(shared.SOME_FAILED)
