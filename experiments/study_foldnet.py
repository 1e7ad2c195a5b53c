"""`foldnet` beside `basin_hopping`, on chains that neither its training nor its tuning has seen.

    python experiments/study_foldnet.py [FOLDER]

Gradients are free. Neither method looks at its budget, so one run gives every smaller budget too.
Runs are kept in FOLDER, if one is given, and a stopped study resumes from it. It draws
docs/pictures/foldnet.png.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from fresh_chains import fresh_chains
from matplotlib.figure import Figure
from paired import tallied
from timing import print_table
from train_foldnet import Arrays, stage

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.optimizers.foldnet.optimizer import FoldNet
from optlearn.optimizers.hybrid.basin_hopping import BasinHopping
from optlearn.problems.protein.problem import Protein
from optlearn.report.figures import style

PICTURE = Path(__file__).parents[1] / "docs/pictures/foldnet.png"
CHAINS = 20
RUNS = {(15, 35): 3, (50, 100): 1}  # on each chain, by the range of residues
BUDGETS = (500, 2_000, 6_000, 20_000, 60_000, 200_000)
METHODS = {
    "foldnet": (FoldNet(), 200_000),
    "basin_hopping": (BasinHopping(), 200_000),
    "untrained": (FoldNet(trained=False), 20_000),  # by then it is hopping too
}
SAME = 1e-4  # energies

Runs = dict[str, list[list[Arrays]]]  # by method, chain and seed


def run(method: str, problem: Protein, seed: int) -> Arrays:
    """The trace, and a log with a row of (processor time, cost, energy) for each iteration."""
    optimizer, budget = METHODS[method]
    solver = partial(Solver, optimizer, gradient_cost=0, seed=seed)
    # A long run's trace has no row at 500. This one also loads the compiled code.
    first = solver(Stop(budget=BUDGETS[0])).solve(problem).trace
    log, began = [[0.0, 0.0, first[0, 1]]], time.process_time()

    def note(objective: Objective) -> None:
        log.append([time.process_time() - began, objective.cost, objective.best.value])

    outcome = solver(Stop(budget=budget), on_iteration=note).solve(problem)
    log.append([time.process_time() - began, outcome.cost, outcome.best])
    later = outcome.trace[outcome.trace[:, 0] > BUDGETS[0]]
    return {"trace": np.concatenate([first, later]), "log": np.array(log)}


def runs_on(space: str, residues: tuple[int, int], folder: Path) -> Runs:
    lengths = np.linspace(*residues, CHAINS).round().astype(int).tolist()
    runs: Runs = {method: [] for method in METHODS}
    for number, chain in enumerate(fresh_chains("test", lengths, seed=0)):
        for method in METHODS:  # in turn, so that a busy spell slows all alike
            name, problem = f"{method}_{space}_{residues[0]}_{number}", Protein(chain, space)
            seeds = range(100 * number, 100 * number + RUNS[residues])
            files = {seed: folder / f"{name}_{seed}.npz" for seed in seeds}
            runs[method].append(
                [stage(file, partial(run, method, problem, seed)) for seed, file in files.items()]
            )
    return runs


def latest(rows: Array, limit: float) -> float:
    """The last column of the last row whose first is within the limit."""
    return rows[np.searchsorted(rows[:, 0], limit, side="right") - 1, -1]


def energies(runs: Runs, method: str, budget: int) -> Array:
    """Each chain's mean."""
    return np.mean([[latest(each["trace"], budget) for each in row] for row in runs[method]], 1)


def seconds(runs: Runs, method: str, budget: int) -> Array:
    logs = [[each["log"] for each in row] for row in runs[method]]
    return np.mean([[np.interp(budget, log[:, 1], log[:, 0]) for log in row] for row in logs], 1)


def tally(ours: Array, theirs: Array) -> list[str]:
    return tallied(ours, theirs, np.abs(ours - theirs) < SAME, ".2f")


def rows(runs: Runs) -> Iterator[list[str]]:
    rival = partial(energies, runs, "basin_hopping")
    for budget in BUDGETS:
        control = ["", ""]
        if budget <= METHODS["untrained"][1]:
            both = (energies(runs, method, budget) for method in ("foldnet", "untrained"))
            control = tally(*both)[1::2]
        times = (seconds(runs, method, budget).mean() for method in ("foldnet", "basin_hopping"))
        cells = tally(energies(runs, "foldnet", budget), rival(budget))
        yield [f"{budget:,} each", *cells, *control, "{:.3f}, {:.3f}".format(*times)]
    cells = tally(energies(runs, "foldnet", 2000), rival(20_000))
    yield ["2,000 against 20,000", *cells, "", "", ""]
    for budget in BUDGETS[-3:]:
        limits = seconds(runs, "basin_hopping", budget)
        ours = [
            np.mean([latest(each["log"], limit) for each in row])
            for row, limit in zip(runs["foldnet"], limits, strict=True)
        ]
        cells = tally(np.array(ours), rival(budget))
        yield [f"the time of basin_hopping's {budget:,}", *cells, "", "", f"{limits.mean():.3f}"]


def draw(results: dict[str, Runs]) -> None:
    figure = Figure(figsize=(8, 2.8), layout="constrained")
    panels = figure.subplots(1, len(results))
    for panel, (title, runs) in zip(panels, results.items(), strict=True):
        for index, (method, (_, most)) in enumerate(METHODS.items()):
            budgets = [budget for budget in BUDGETS if budget <= most]
            means = [energies(runs, method, budget).mean() for budget in budgets]
            panel.semilogx(budgets, means, label=method, **style.line_style(index))
        panel.set_xticks([1e3, 1e4, 1e5], ["1,000", "10,000", "100,000"])
        panel.set(title=title, xlabel="evaluations")
        panel.grid()
    panels[0].set_ylabel(f"mean energy of {CHAINS} unseen chains")
    figure.legend(handles=panels[0].lines, loc="outside lower center", ncols=len(METHODS))
    PICTURE.write_bytes(style.as_png(figure))


def main(folder: Path) -> None:
    results = {}
    header = ["evaluations", "foldnet", "basin_hopping", "lower / level / higher", "p"]
    for residues, count in RUNS.items():
        for space in ("2d", "3d"):
            title = "{}, {} to {} residues".format(space.upper(), *residues)
            results[title] = runs_on(space, residues, folder)
            print_table(
                f"{title}: mean energies of {CHAINS} chains, {count} x {CHAINS} runs",
                [*header, "untrained", "p", "seconds"],
                rows(results[title]),
            )
    with style.house_style():
        draw(results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
