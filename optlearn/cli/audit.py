"""`optlearn audit`"""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from optlearn.cli import shared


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
    from optlearn.cli.progress import ProgressBar
    from optlearn.experiment.file.experiment import read_experiment
    from optlearn.experiment.plugins.loading import Plugins
    from optlearn.runner.execution import Runner
    from optlearn.store.folder import claim
    from optlearn.tasks.audit.auditor import RUNS, Auditor

    with closing(Plugins()) as plugins, closing(ProgressBar()) as bar:
        experiment = read_experiment(config, overrides, plugins, needs_problems=False)
        runner = Runner(plugins, bar, **options)
        auditor = Auditor(experiment, runner, budget)
        folder = shared.subfolder(runner, config, name, "audit", dry_run)
        if dry_run:
            labels = ", ".join(each.label for each in auditor.optimizers)
            click.echo("\n".join([f"{folder}: {RUNS} runs for each of {labels}", *auditor.notices]))
            return
        with claim(folder):
            audits = auditor.run(folder.parent.name)
            bar.close()

            from optlearn.tasks.audit.report import write_audit

            click.echo(write_audit(audits, folder))
    if any(each.failure for each in audits):
        raise SystemExit(shared.SOME_FAILED)
