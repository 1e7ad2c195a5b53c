"""Random AB chains, in three sets that share no chain: for training, validation and tests."""

import zlib
from collections.abc import Sequence

import numpy as np

from optlearn.problems.protein.sequence import NAMED_CHAINS

_NAMED = set(NAMED_CHAINS.values())
_LIKE_FIBONACCI = 0.15  # the share of the chains


def purpose_of(chain: str) -> str:
    """Decided by its letters, read from either end, so no seed can put a chain in two sets."""
    if chain in _NAMED or chain[::-1] in _NAMED:
        return "named"
    checksum = zlib.crc32(min(chain, chain[::-1]).encode())
    return {0: "test", 1: "validation"}.get(checksum % 10, "training")


def fresh_chains(purpose: str, lengths: Sequence[int], seed: int) -> list[str]:
    rng, chains = np.random.default_rng(seed), list[str]()
    while len(chains) < len(lengths):
        if purpose_of(chain := _random_chain(lengths[len(chains)], rng)) == purpose:
            chains.append(chain)
    return chains


def _random_chain(length: int, rng: np.random.Generator) -> str:
    if rng.random() < _LIKE_FIBONACCI:  # whose A's stand alone, between one or two B's
        blocks = "".join(rng.choice(["AB", "ABB"], length, p=[0.4, 0.6]))
        return blocks[rng.integers(3) :][:length]
    share_of_a = rng.uniform(0.3, 0.7)  # as in real proteins
    return "".join(np.where(rng.random(length) < share_of_a, "A", "B"))
