"""What do the hops of an inheriting search owe to each of their settings?

Every row changes the defaults in one way, and folds the same random chains of 13 to 25 residues in
2D, with 100,000 evaluations each. None of the chains is a reported one.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from timing import print_table

import optlearn
from optlearn.base.arrays import Array
from optlearn.nas.search import NAS

CHAINS = 20
CHANGES: dict[str, dict[str, Any]] = {
    "hops half as long": {"rows": 75},
    "hops four times as long": {"rows": 600},
    "only better hops are kept": {"temperature": 0.0},
    "shakes twice as wide": {"shake": 100.0},
    "a head 10 times as wide, whose matrix learns 30 times as fast": {
        "narrowing": 3e-3,
        "rate": 3e-4,
    },
    "no network: the head's matrix stays at 0": {"narrowing": 0.0, "rate": 1e-30},
}


def energies(search: NAS) -> Array:
    rng, found = np.random.default_rng(17), []
    for seed in range(CHAINS):
        chain = "".join(rng.choice(["A", "B"], rng.integers(13, 26)))
        problem = optlearn.problem("protein", sequence=chain)
        found.append(optlearn.minimize(problem, search, budget=100_000, gradient_cost=0, seed=seed))
    return np.array([result.fun for result in found])


def rows() -> Iterator[list[object]]:
    usual = energies(NAS())
    yield ["the defaults", usual.mean(), "", ""]
    searches = {"no inheritance": NAS(inherit=False)}
    for name, changes in CHANGES.items():
        searches[name] = type("Variant", (NAS,), {"hops": replace(NAS.hops, **changes)})()
    for name, search in searches.items():
        found = energies(search)
        rise = found - usual
        yield [name, found.mean(), rise.mean(), rise.std(ddof=1) / np.sqrt(CHAINS)]


if __name__ == "__main__":
    header = ["setting", "mean energy", "above the defaults", "standard error"]
    print_table(f"{CHAINS} random chains", header, rows())
