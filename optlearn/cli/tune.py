"""`optlearn tune`"""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from optlearn.cli import shared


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
    from optlearn.cli.progress import ProgressBar
    from optlearn.experiment.file.experiment import read_experiment
    from optlearn.experiment.plugins.loading import Plugins
    from optlearn.runner.execution import Runner
    from optlearn.tasks.tune.tuner import Tuner

    with closing(Plugins()) as plugins, closing(ProgressBar()) as bar:
        experiment = read_experiment(config, overrides, plugins)
        runner = Runner(plugins, bar, command=shared.typed_command(), **options)
        tuner = Tuner(experiment, runner)
        # Apart from the experiment's own results, which the same file makes once it is tuned.
        folder = shared.subfolder(runner, config, name, "tuning", dry_run)
        if dry_run:
            click.echo("\n".join([f"{folder}: at most {tuner.most_runs:,} runs", *tuner.notices]))
            return
        found = tuner.run(folder)
        bar.close()

        from optlearn.tasks.tune.report import write_tuning

        click.echo(write_tuning(found, experiment.document, folder))
