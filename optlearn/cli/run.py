"""`optlearn run`, `tune` and `audit`: the commands that take an experiment file."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from optlearn.base.errors import InputError
from optlearn.cli import shared

if TYPE_CHECKING:
    from optlearn.runner.execution import Runner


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
    from optlearn.experiment.grid import plan

    if name and len(configs) > 1:
        raise InputError("these files would share a folder: run each with its own --name")
    if dry_run:
        for config in configs:
            shared.run_due(config, name, overrides, dry_run, **options)
        return
    for config in configs[1:]:  # a slip in the last file should not wait for the first to end
        with plan(config, overrides):
            pass
    failed = False
    for config in configs:
        failed |= shared.show_report(shared.run_due(config, name, overrides, **options))
        if failed and options["fail_fast"]:
            break
    if failed:
        raise SystemExit(shared.SOME_FAILED)


@click.command()
@click.argument("config", type=click.Path(path_type=Path))
@shared.runner_options
def tune(
    config: Path, overrides: tuple[str, ...], dry_run: bool, name: str | None, **options: Any
) -> None:
    """Find good settings for an optimizer, by racing them on fresh instances.

    Write each setting to tune as a range or a choice, as in {name: de, f: {tune: [0.1, 1]}}.
    --set tuning.max_runs=N says how many runs to spend; the default is 1000.
    """
    from optlearn.experiment.file.experiment import open_experiment
    from optlearn.tasks.tune.tuner import Tuner

    opened = open_experiment(config, overrides)
    with opened as experiment, shared.terminal_runner(**options) as runner:
        tuner = Tuner(experiment, runner)
        # Apart from the experiment's own results, which the same file makes once it is tuned.
        folder = _results_folder(runner, config, name, dry_run) / "tuning"
        if dry_run:
            click.echo("\n".join([f"{folder}: at most {tuner.most_runs:,} runs", *tuner.notices]))
            return
        found = tuner.run(folder)
        runner.watcher.close()

        from optlearn.tasks.tune.report import write_tuning

        click.echo(write_tuning(found, experiment.document, folder))


@click.command()
@click.argument("config", type=click.Path(path_type=Path))
@click.option(
    "--budget",
    type=shared.WholeNumber(10),
    help="Evaluations a run.  [default: 2500, or fewer for a slow optimizer]",
)
@shared.runner_options
def audit(
    config: Path,
    budget: int | None,
    overrides: tuple[str, ...],
    dry_run: bool,
    name: str | None,
    **options: Any,
) -> None:
    """Check whether a file's optimizers are fit to be compared.

    It tells whether each favours the centre or the axes, depends on the value's units, repeats
    under one seed, proposes points outside the box, and beats random search.
    """
    from optlearn.experiment.file.experiment import open_experiment
    from optlearn.store.folder import claim
    from optlearn.tasks.audit.auditor import RUNS, Auditor

    opened = open_experiment(config, overrides, needs_problems=False)
    with opened as experiment, shared.terminal_runner(**options) as runner:
        auditor = Auditor(experiment, runner, budget)
        folder = _results_folder(runner, config, name, dry_run) / "audit"
        if dry_run:
            labels = ", ".join(each.label for each in auditor.optimizers)
            click.echo("\n".join([f"{folder}: {RUNS} runs for each of {labels}", *auditor.notices]))
            return
        with claim(folder):
            audits = auditor.run(folder.parent.name)
            runner.watcher.close()

            from optlearn.tasks.audit.report import write_audit

            click.echo(write_audit(audits, folder))
    if any(each.failure for each in audits):
        raise SystemExit(shared.SOME_FAILED)


def _results_folder(runner: "Runner", config: Path, name: str | None, dry_run: bool) -> Path:
    """The one that `optlearn run` gives this file. One that the user names is left unmarked."""
    from optlearn.experiment.folder_name import Input

    own, is_unmarked = Input(config.stem, [config]), dry_run or bool(name)
    return own.folder(runner.out, name, runner.watcher.notice, is_unmarked)
