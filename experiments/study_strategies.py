"""Do the strategies learn? Each searches a synthetic score, beside random draws from its space.

The figure is the share of random architectures that score better than a strategy's candidates:
the median of its last third, and its best. Ties count half, so chance is 0.5 for the median.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from timing import print_table

from optlearn.base.arrays import Array
from optlearn.nas.cells import Architecture, BlockCell, Operation, possible_blocks
from optlearn.nas.space import SearchSpace
from optlearn.nas.strategies import SearchTask, StrategyName, start_strategy

SEEDS = 20


def score(architecture: Architecture, seed: int) -> float:
    """Each operation has a price, which changes with the seed, as does the better batch size."""
    rng = np.random.default_rng([1, seed])
    prices = dict(zip(Operation, rng.normal(size=len(Operation)), strict=True))
    prices |= zip(list(Operation)[:3], rng.permutation([-1.0, 0.5, 1.0]), strict=False)
    price = sum(prices[node.operation] for node in architecture.graph.nodes)
    return price + rng.choice([-0.5, 0.5]) * (architecture.batch_size > 1)


def random_blocks(rng: np.random.Generator) -> BlockCell:
    options = map(possible_blocks, range(3))
    return BlockCell(tuple(blocks[rng.integers(len(blocks))] for blocks in options))


def search(name: StrategyName, candidates: int, seed: int) -> tuple[list[float], float]:
    """The candidates' scores, and the seconds that the strategy took."""
    began = time.process_time()
    strategy = start_strategy(
        name, SearchTask(SearchSpace(), np.random.default_rng(seed), candidates)
    )
    for _ in range(candidates):
        architecture = strategy.ask()
        strategy.tell(architecture, score(architecture, seed))
    return list(strategy.scores.values()), time.process_time() - began


def random_scores(draw: Callable[[np.random.Generator], Architecture], seed: int) -> Array:
    rng = np.random.default_rng([2, seed])
    return np.array([score(draw(rng), seed) for _ in range(300)])


def share_better(chance: Array, value: float) -> float:
    return float(np.mean(chance < value - 1e-9) + np.mean(chance <= value + 1e-9)) / 2


def main() -> None:
    rows = []
    names: list[StrategyName] = ["random", "mac", "rl", "pnas"]
    for name in names:
        draw = random_blocks if name == "pnas" else SearchSpace().sample
        shares = [partial(share_better, random_scores(draw, seed)) for seed in range(SEEDS)]
        for candidates in (12, 48):
            figures = []
            for seed, share in enumerate(shares):
                scores, seconds = search(name, candidates, seed)
                late = np.median(scores[-candidates // 3 :])
                figures.append((share(late), share(min(scores)), seconds))
            late, best, _ = np.mean(figures, axis=0)
            seconds = np.median(figures, axis=0)[2]
            rows.append([name, str(candidates), f"{late:.3f}", f"{best:.3f}", f"{seconds:.2f}"])
    header = ["strategy", "candidates", "last third", "best", "seconds"]
    print_table("Share of random architectures that score better", header, rows)


if __name__ == "__main__":
    main()
