"""A short run of `foldnet`, against the run of `basin_hopping` that ends about as low in 2D."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from fresh_chains import fresh_chains
from timing import cpu_seconds, print_table

import optlearn


def rows() -> Iterator[list[object]]:
    for space in ("2d", "3d"):
        times = []
        for chain in fresh_chains("test", [30] * 5, seed=1):
            problem = optlearn.problem("protein", sequence=chain, space=space)
            run = partial(optlearn.minimize, problem, gradient_cost=0, seed=0)
            calls = (
                partial(run, "foldnet", budget=2000),
                partial(run, "basin_hopping", budget=20_000),
            )
            times.append(cpu_seconds(*calls, repeats=3))
        ours, theirs = np.mean(times, axis=0)
        yield [space, ours, max(each[0] for each in times), theirs, theirs / ours]


if __name__ == "__main__":
    print_table(
        "Seconds for a run on each of five chains of 30 residues, once loaded",
        ["space", "foldnet, 2,000", "its slowest", "basin_hopping, 20,000", "times as fast"],
        rows(),
    )
