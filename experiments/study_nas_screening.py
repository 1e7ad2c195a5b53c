"""How well does a candidate's screening score predict a full training of its cell?

Random cells are screened on fresh instances at D = 30, for as long as a search of 6 candidates or
of 100 would screen them. Then each cell is trained slowly, twice, as a search trains its best.
The figures are Spearman's correlations. That between the two full trainings shows how much of
the result the cell decides at all.
"""

from collections.abc import Iterator

import numpy as np
from scipy.stats import spearmanr
from timing import print_table

import optlearn
from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.stop import Stop
from optlearn.nas.engines.native import NativeNetwork
from optlearn.nas.plan import build_plan
from optlearn.nas.schedule import Schedule, Trainer, run_trainings
from optlearn.nas.space import SearchSpace
from optlearn.nas.training import draw_inputs, fresh_weights

FUNCTIONS, CELLS, DIM = (5, 7, 10), 30, 30
# 100 candidates in the usual run; 100 in cec17_strategies_long.yaml; the usual run's own.
SCREENINGS = (750, 6000, 18_750)
FULL_ROWS, FULL_BATCH = 195_000, 64


def scores(function: int, seed: int) -> Array:
    """A row for each cell: its screening scores, and then its two full trainings."""
    problem = optlearn.problem("cec17", function=function, dim=DIM, instance=1 + seed)
    objective = Objective(problem, Stop(), np.zeros(DIM), gradient_cost=0)
    rng = np.random.default_rng([function, seed])
    inputs, found = draw_inputs(seed).astype("float32"), []
    for _ in range(CELLS):
        cell = SearchSpace().sample(rng)
        plan = build_plan(cell.graph, DIM)
        for rows in (*SCREENINGS, FULL_ROWS, FULL_ROWS):
            network = NativeNetwork(plan, fresh_weights(plan, problem.space, rng), inputs)
            if rows == FULL_ROWS:
                training = Trainer(network, FULL_BATCH, Schedule()).train_slowly(rows)
            else:
                training = Trainer(network, cell.batch_size, Schedule()).screen(rows)
            with np.errstate(all="ignore"):
                run_trainings(objective, {network: training})
            found.append(network.lowest)
    return np.reshape(found, (CELLS, -1))


def rows(seed: int) -> Iterator[list[object]]:
    found = []
    for function in FUNCTIONS:
        correlations = spearmanr(scores(function, seed)).statistic
        found.append([*correlations[: len(SCREENINGS), -2:].mean(axis=1), correlations[-1, -2]])
        yield [f"F{function}", *(f"{each:.2f}" for each in found[-1])]
    yield ["mean", *(f"{each:.2f}" for each in np.mean(found, axis=0))]


if __name__ == "__main__":
    header = [
        "function",
        *(f"screened for {each:,}" for each in SCREENINGS),
        "a second full training",
    ]
    for seed in (0, 1):
        title = f"Rank correlation with a full training, over {CELLS} cells, with seed {seed}"
        print_table(title, header, rows(seed))
    error = 1 / np.sqrt(CELLS - 1)
    of_mean = error / np.sqrt(len(FUNCTIONS))
    print(f"\nThe standard error is at most {error:.2f}, and {of_mean:.2f} for a mean.")
