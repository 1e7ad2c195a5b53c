"""A user's own random generators, of which each process that calls their function has a copy."""

import pickle
import random
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from optlearn.base.seeds import derive_seed

Generator = np.random.Generator | np.random.RandomState | random.Random

_LARGEST_TYPED_SEED = 2**64  # numpy takes 128 bits from the system when it is given none


class OwnGenerators:
    """The generators `among` some objects. Left alone, all copies would draw the same numbers.

    A seeded one may rather serve to make the same data in every process. So unless the function is
    noisy, it keeps its state until a call has drawn from it.
    """

    def __init__(self, is_noisy: bool, among: Iterable[Any]) -> None:
        self._is_noisy = is_noisy
        self._first_states = [
            (each, _state(each))
            for each in among
            if issubclass(type(each), Generator) and type(each) is not random.SystemRandom
        ]

    def reseed(self, seed: int) -> None:
        """From the call's seed, so that it does not matter which process makes the call."""
        for generator, first in self._first_states:
            if self._is_noisy or not _was_seeded(generator) or _state(generator) != first:
                _reseed(generator, derive_seed(seed, first))


def _bits(generator: np.random.Generator | np.random.RandomState) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator
    return generator._bit_generator


def _state(generator: Generator) -> int:
    """A checksum."""
    if isinstance(generator, random.Random):
        return zlib.crc32(pickle.dumps(random.Random.getstate(generator)))
    bits = _bits(generator)
    return zlib.crc32(pickle.dumps([bits.state, bits.seed_seq]))


def _was_seeded(generator: Generator) -> bool:
    """Python's own generator does not tell."""
    if isinstance(generator, random.Random):
        return False
    entropy = getattr(_bits(generator).seed_seq, "entropy", None)
    return not isinstance(entropy, int) or entropy <= _LARGEST_TYPED_SEED


def _reseed(generator: Generator, seed: int) -> None:
    if isinstance(generator, random.Random):
        random.Random.seed(generator, seed)
    elif isinstance(generator, np.random.Generator):
        # Unlike a new state, this also renews the seed that `spawn` starts from.
        np.random.Generator.__init__(generator, type(_bits(generator))(seed))
    else:
        np.random.RandomState.__init__(generator, type(_bits(generator))(seed))
