"""`optlearn nas`"""

from typing import Any

import click

from optlearn.cli import shared
from optlearn.core.errors import InputError

_PAPER_FUNCTIONS = (1, 3, 4, 5, 6, 7, 8, 9, 10)
_PAPER_DIM = 30
_PROTEIN_BUDGET = 100_000


@click.command()
@click.option("--problem", type=shared.choice("cec17", "protein"), required=True)
@click.option("--dim", type=int, help="cec17: 10, 30, 50 or 100.  [default: 30]")
@click.option("--function", multiple=True, help="cec17; repeatable.  [default: 1 and 3 to 10]")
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
    help="Evaluations for a whole search.  [default: 10,000 D; 100,000 for a protein]",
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
    """Search for networks that solve CEC 2017 functions or fold proteins."""
    entry: dict[str, Any] = {"name": problem}
    if problem == "cec17":
        _refuse(problem, sequence=sequence, space=space)
        entry |= {
            "function": function or _PAPER_FUNCTIONS,
            "dim": _PAPER_DIM if dim is None else dim,
        }
        stop = {"budget": budget} if budget else {"budget_per_dim": 10_000}
        name = name or f"nas_cec17_d{entry['dim']}"
    else:
        _refuse(problem, function=function, dim=dim)
        entry |= {"space": space or "2d"} | ({"sequence": sequence} if sequence else {})
        stop = {"budget": budget or _PROTEIN_BUDGET}
        name = name or "nas_protein" + ("_3d" if space == "3d" else "")
    experiment = {
        "problems": [entry],
        "optimizers": [{"name": "nas", "strategy": strategy, "engine": engine}],
        "stop": stop,
        "gradient_cost": 0,  # as in the paper
        "runs": runs,
        "seed": seed,
    }
    results = shared.run_experiment(experiment, name, **options)
    shared.show_report(results)
    if shared.has_failures(results):
        raise SystemExit(shared.SOME_FAILED)


def _refuse(problem: str, **others: Any) -> None:
    for option, value in others.items():
        if value not in (None, ()):
            raise InputError(f"--{option} does not apply to --problem {problem}")
