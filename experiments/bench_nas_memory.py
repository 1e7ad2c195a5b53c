"""A worker's memory should level off, however many architectures it trains."""

from collections.abc import Iterator

import numpy as np
import psutil
from timing import print_table

import optlearn
from optlearn.core.objective import Objective
from optlearn.core.stop import Stop
from optlearn.nas.engines import EngineName, choose_engine
from optlearn.nas.engines.network import Chunk
from optlearn.nas.plan import build_plan
from optlearn.nas.space import SearchSpace
from optlearn.nas.strategies import SearchTask, start_strategy
from optlearn.nas.training import RATE, draw_inputs

MARKS = (10, 50, 100, 200, 300)
DIM = 30


def megabytes(engine: EngineName) -> Iterator[int]:
    problem = optlearn.problem("cec17", function=5, dim=DIM)
    objective = Objective(problem, Stop(budget=10**9), np.zeros(DIM))
    rng, inputs = np.random.default_rng(0), draw_inputs(0)
    strategy = start_strategy("random", SearchTask(SearchSpace(), rng, MARKS[-1]))
    for count in range(1, MARKS[-1] + 1):
        architecture = strategy.ask()
        plan = build_plan(architecture.graph, DIM)
        network = choose_engine(engine, objective)(plan, plan.draw_weights(rng), inputs)
        values = network.train(objective, Chunk(64, architecture.batch_size, RATE))
        strategy.tell(architecture, values.min())
        if count in MARKS:
            yield round(psutil.Process().memory_info().rss / 1e6)


if __name__ == "__main__":
    print_table(
        "Megabytes in use after so many architectures",
        ["engine", *map(str, MARKS)],
        ([engine, *megabytes(engine)] for engine in ("native", "tensorflow")),
    )
