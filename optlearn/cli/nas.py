"""`optlearn nas`"""

from pathlib import Path
from typing import Any

import click

from optlearn.base.errors import InputError
from optlearn.cli import shared

_PAPER_FUNCTIONS = (1, 3, 4, 5, 6, 7, 8, 9, 10)
_PAPER_DIM = 30
_PROTEIN_BUDGET = 100_000


@click.command()
@click.option(
    "--problem",
    required=True,
    help="cec17, protein, zdt, pbo, or any other that `optlearn list` names.",
)
@click.option(
    "--plugin",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Python file that registers problems or strategies; repeatable.",
)
@click.option("--dim", type=int, help="The number of variables.  [default: 30 for cec17]")
@click.option(
    "--function", multiple=True, help="Of a suite; repeatable.  [default: 1 and 3 to 10 for cec17]"
)
@click.option("--sequence", multiple=True, help="protein; repeatable.  [default: the paper's 16]")
@click.option("--space", type=shared.choice("2d", "3d"), help="protein.  [default: 2d]")
@click.option(
    "--strategy",
    multiple=True,
    default=["mac"],
    help="mac, random, rl, pnas or fixed; repeatable.  [default: mac]",
)
@click.option("--runs", type=shared.WholeNumber(1), default=15, show_default=True)
@click.option(
    "--budget",
    type=shared.WholeNumber(1),
    help="Evaluations for a whole search.  [default: the suite's; 100,000 for a protein]",
)
@click.option(
    "--engine",
    type=shared.choice("auto", "tensorflow", "native"),
    default="auto",
    show_default=True,
)
@click.option("--seed", type=shared.WholeNumber(0), default=0, show_default=True)
@shared.runner_options
def nas(
    problem: str,
    plugin: tuple[Path, ...],
    dim: int | None,
    function: tuple[str, ...],
    sequence: tuple[str, ...],
    space: str | None,
    strategy: tuple[str, ...],
    runs: int,
    budget: int | None,
    engine: str,
    seed: int,
    name: str | None,
    **options: Any,
) -> None:
    """Search for small networks whose outputs solve a problem, or fold a protein."""
    from optlearn.base.settings import name_key

    given = {"function": function, "dim": dim, "sequence": sequence, "space": space}
    settings: dict[str, Any] = {k: value for k, value in given.items() if value not in (None, ())}
    if not plugin:
        problem = _built_in(problem, settings)
    stop = {"budget": budget} if budget else {}
    if name_key(problem) == "cec17":
        settings = {"function": _PAPER_FUNCTIONS, "dim": _PAPER_DIM} | settings
        stop = stop or {"budget_per_dim": 10_000}  # to the end, as in the paper
    elif name_key(problem) == "protein":
        settings = {"space": "2d"} | settings
        stop = stop or {"budget": _PROTEIN_BUDGET}
    experiment = {
        **({"plugins": list(map(str, plugin))} if plugin else {}),
        "problems": [{"name": problem, **settings}],
        "optimizers": [{"name": "nas", "strategy": strategy, "engine": engine}],
        **({"stop": stop} if stop else {}),
        "gradient_cost": 0,  # as in the paper
        "runs": runs,
        "seed": seed,
    }
    stem = _folder_name(name_key(problem), settings)
    folder = shared.run_due(experiment, name, stem=stem, **options)
    if not options["dry_run"] and shared.show_report(folder):
        raise SystemExit(shared.SOME_FAILED)


def _built_in(problem: str, settings: dict[str, Any]) -> str:
    """Its registered name, if it has all these settings."""
    import optlearn.problems  # noqa: F401 - it offers them
    from optlearn.core.registry import PROBLEMS

    problem = PROBLEMS.name(problem)
    for option in settings:
        if option not in PROBLEMS.settings(problem):
            raise InputError(f"--{option} does not apply to --problem {problem}")
    return problem


def _folder_name(problem: str, settings: dict[str, Any]) -> str:
    dim = f"_d{settings['dim']}" if "dim" in settings else ""
    return f"nas_{problem}{dim}" + ("_3d" if settings.get("space") == "3d" else "")
