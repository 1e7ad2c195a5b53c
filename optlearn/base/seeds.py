"""Random streams named by what they are for, never by a place in the grid."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from optlearn.base.digest import digest


def derive_seed(*parts: object) -> int:
    # 48 bits: a spreadsheet keeps 15 digits of a number.
    return int(digest(*parts)[:12], 16)


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """For users' code that draws from `np.random` or `random`. The caller's streams come back."""
    states = np.random.get_state(), random.getstate()
    own_seed = derive_seed("globals", seed)
    np.random.seed(own_seed % 2**32)
    random.seed(own_seed)
    try:
        yield
    finally:
        np.random.set_state(states[0])
        random.setstate(states[1])


@dataclass(frozen=True)
class Instance:
    """The draws of one run that every optimizer shares: a split, k-means, a starting point."""

    seed: int = 0
    run: int = 0

    def rng(self, *purpose: object) -> np.random.Generator:
        return np.random.default_rng(derive_seed("instance", self.seed, self.run, *purpose))
