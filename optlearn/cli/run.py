"""`optlearn run`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from optlearn.cli import shared
from optlearn.core.errors import InputError

if TYPE_CHECKING:
    from optlearn.runner.execution import Forecast


@click.command()
@click.argument(
    "configs", metavar="CONFIG...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change the file, as in runs=5 or optimizers.ga.population=50.",
)
@click.option("--dry-run", is_flag=True, help="Check the file, and say what is due and why.")
@click.option("--fresh", is_flag=True, help="Set earlier results aside and start again.")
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
                for forecast in runner.forecast(grid, folder) if dry_run else ():
                    _show_forecast(forecast)
    failed = False
    for config, folder in () if dry_run else zip(configs, names, strict=True):
        results = shared.run_experiment(config, folder, overrides, **options)
        shared.show_report(results)
        failed |= shared.has_failures(results)
        if failed and options["fail_fast"]:
            break
    if failed:
        raise SystemExit(shared.SOME_FAILED)


def _show_forecast(forecast: "Forecast") -> None:
    due = forecast.due.total()
    stored = forecast.planned - due
    click.echo(f"{forecast.folder}: {forecast.planned:,} runs, {stored:,} stored, {due:,} to run")
    for (optimizer, reason), count in forecast.due.items():
        click.echo(f"{count:>9,}  {optimizer}: {reason}")
    for notice in forecast.notices:
        click.echo(notice)
