"""`optlearn fold`"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from optlearn.cli import shared

if TYPE_CHECKING:
    from optlearn.problems.protein.fasta import NamedSequence

_DEFAULT_STOP = {"budget_per_dim": 40_000, "seconds": 60}
_SECONDS_WORTH_A_WARNING = 30
_MOST_FOR_NETWORK = 800  # evaluations a residue


@click.command()
@click.argument("inputs", metavar="SEQUENCE_OR_FASTA...", nargs=-1, required=True)
@click.option("--space", type=shared.choice("2d", "3d"), default="2d", show_default=True)
@click.option("--runs", type=shared.WholeNumber(1), default=8, show_default=True)
@click.option(
    "--budget",
    type=shared.WholeNumber(1),
    help="Evaluations for each run.  [default: 40,000 an angle, for at most 60 seconds]",
)
@click.option("--seconds", type=click.FloatRange(0, min_open=True), help="Time for each run.")
@click.option(
    "--optimizer",
    type=shared.choice("basin_hopping", "foldnet"),
    help="[default: foldnet on a small --budget, else basin_hopping]",
)
@click.option("--seed", type=shared.WholeNumber(0), default=0, show_default=True)
@shared.runner_options
def fold(
    inputs: tuple[str, ...],
    space: str,
    runs: int,
    budget: int | None,
    seconds: float | None,
    optimizer: str | None,
    seed: int,
    name: str | None,
    **options: Any,
) -> None:
    """Fold chains in the AB off-lattice model, a coarse one that predicts no real structure.

    Give a named chain (1BXP, F13), an AB string, amino-acid letters or a FASTA file.
    """
    from optlearn.base.safe_text import file_stem
    from optlearn.problems.protein.fasta import doubts_about, is_path, read_sequences

    records = read_sequences(inputs)
    for doubt in doubts_about(records):
        _warn(f"Warning: {doubt}")
    given = {key: limit for key, limit in (("budget", budget), ("seconds", seconds)) if limit}
    sequences = list(dict.fromkeys(record.sequence for record in records))
    experiment = {
        "problems": [{"name": "protein", "sequence": sequences, "space": space}],
        "optimizers": [optimizer or _optimizer(sequences, given)],
        "stop": given or _DEFAULT_STOP,
        "gradient_cost": 0,  # an evaluation is a value with its gradient
        "runs": runs,
        "seed": seed,
    }
    _announce_time(sequences * runs, space, given or _DEFAULT_STOP, options)
    stems = [Path(each).stem if is_path(each) else each.upper() for each in inputs]
    stem = f"fold_{file_stem('_'.join(stems))}" + ("_3d" if space == "3d" else "")
    files = [Path(each) for each in inputs if is_path(each)]
    _run(experiment, name, records, options | {"stem": stem, "files": files})


def _optimizer(sequences: Sequence[str], limits: Mapping[str, float]) -> str:
    """The network saves evaluations on a small budget, but not time (docs/fold.md)."""
    from optlearn.problems.protein.sequence import ab_chain

    most = _MOST_FOR_NETWORK * max(len(ab_chain(sequence)) for sequence in sequences)
    is_small = "seconds" not in limits and limits.get("budget", math.inf) <= most
    return "foldnet" if is_small else "basin_hopping"


def _run(
    experiment: Mapping[str, Any],
    name: str | None,
    records: "list[NamedSequence]",
    options: Mapping[str, Any],
) -> None:
    from optlearn.report import update
    from optlearn.tasks.fold import update_folds

    folder = shared.run_due(experiment, name, **options)
    if options["dry_run"]:
        return
    report = update([folder], folder, verify=False)
    click.echo(update_folds(folder, records))
    click.echo(f"Report: {report.page}")
    if shared.say_failed(report.failed, report.planned, folder):
        raise SystemExit(shared.SOME_FAILED)


def _warn(text: str) -> None:
    click.echo(text, err=True)


def _announce_time(
    runs: Sequence[str], space: str, stop: Mapping[str, Any], options: Mapping[str, Any]
) -> None:
    from optlearn.core.stop import Stop
    from optlearn.problems.protein.model import angle_count
    from optlearn.problems.protein.sequence import ab_chain
    from optlearn.runner.pools.local import usable_cores

    def seconds(residues: int) -> float:
        budget = Stop(**stop).budget_at(angle_count(residues, space)) or math.inf
        # Fitted to basin hopping on one core of a server, moves and L-BFGS included.
        microseconds = 0.8 + 0.035 * residues + 0.0003 * residues**2
        return min(budget * microseconds / 1e6, stop.get("seconds", math.inf))

    times = [seconds(len(ab_chain(sequence))) for sequence in runs]
    jobs = 1 if options["scheduler"] else options["jobs"] or usable_cores()
    total = max(sum(times) / jobs, *times)
    if _SECONDS_WORTH_A_WARNING < total < math.inf:
        length = f"{total / 3600:,.1f} h" if total > 7200 else f"{math.ceil(total / 60)} min"
        _warn(
            f"Estimated time: about {length} on {jobs} {'core' if jobs == 1 else 'cores'}, less "
            "any stored runs. --runs, --budget and --seconds change it."
        )
