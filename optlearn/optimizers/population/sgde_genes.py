"""SGDE's configurations of differential evolution, bred by gene expression programming.

A mutant is base + F * expression. The gene spells the expression level by level (Ferreira's Karva
notation); its head may hold operators and its tail only terminals, so every gene is valid. All
terminals are differences of points, so no mutation depends on where the origin is.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray

DONORS = ("parent", "best", "elite", "r1", "r2", "r3", "r4")
FIRST_RANDOM_DONOR = DONORS.index("r1")

_BASES = ("parent", "best", "elite", "r1")
_OPERATORS = {"+": (1.0, 1.0), "-": (1.0, -1.0), "mean": (0.5, 0.5)}  # weights of the operands
_TERMINALS = ("best-parent", "elite-parent", "r1-parent", "r1-r2", "r2-r3", "r3-r4")
_HEAD = 3
_ALPHABETS = (_BASES, *[(*_OPERATORS, *_TERMINALS)] * _HEAD, *[_TERMINALS] * (_HEAD + 1))
_UNIT = dict(zip(DONORS, np.eye(len(DONORS)), strict=True))

_MUTATION_RATE = 0.2
_JITTER = 0.1  # of a child's F and CR about a parent's
_LEAST_F = 0.3
_FORGETTING = 0.7  # what credit keeps at each breeding


class Configuration(NamedTuple):
    gene: tuple[str, ...]  # the base, the head, the tail
    f: float
    cr: float


def express(symbols: Sequence[str], position: int = 0) -> Array:
    """The weights of the DONORS in the subtree that starts at a position."""
    symbol = symbols[position]
    if symbol not in _OPERATORS:
        end, start = symbol.split("-")
        return _UNIT[end] - _UNIT[start]
    child = 1 + 2 * sum(earlier in _OPERATORS for earlier in symbols[:position])
    left, right = _OPERATORS[symbol]
    return left * express(symbols, child) + right * express(symbols, child + 1)


class GenePool:
    """Configurations with distinct mutations, and the recent credit that each has earned."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.members: dict[int, Configuration] = {}
        self.weights = np.empty((size, len(DONORS)))  # each mutant as a sum of the donors
        self.rates = np.empty(size)  # of crossover
        self._mutations: dict[int, tuple[str | float, ...]] = {}
        self._credit = np.zeros(size)
        self._rng = rng
        while len(self.members) < size:
            founder = Configuration(self._random_gene(), rng.uniform(_LEAST_F, 1), rng.random())
            self._admit(founder, len(self.members))

    def reward(self, winners: IntArray, gains: Array) -> None:
        """Credit the configurations whose trials beat their parents, by the rank of the gain."""
        shares = (1 + gains.argsort(kind="stable").argsort()) / max(len(gains), 1)
        self._credit += np.bincount(winners, shares, minlength=len(self._credit))

    def breed(self) -> None:
        """A child of two of the better half replaces the configuration with the least credit."""
        ranking = self._credit.argsort(kind="stable").tolist()
        better = ranking[len(ranking) // 2 :]
        mother, father = (self.members[better[int(u * len(better))]] for u in self._rng.random(2))
        if self._admit(self._child(mother, father), ranking[0]):
            self._credit[ranking[0]] = self._credit.sum() / len(ranking)
        self._credit *= _FORGETTING

    def _admit(self, member: Configuration, slot: int) -> bool:
        """Refuse a mutation that the pool has, or whose step uses no random donor."""
        base, step = member.gene[0], express(member.gene[1:])
        mutation = (base, *step.tolist())
        if mutation in self._mutations.values() or not step[FIRST_RANDOM_DONOR:].any():
            return False
        self.members[slot], self._mutations[slot] = member, mutation
        self.weights[slot], self.rates[slot] = _UNIT[base] + member.f * step, member.cr
        return True

    def _child(self, mother: Configuration, father: Configuration) -> Configuration:
        """One-point recombination, then point mutation."""
        rng = self._rng
        cut = rng.integers(1, len(_ALPHABETS))
        inherited = mother.gene[:cut] + father.gene[cut:]
        choices = zip(inherited, self._random_gene(), rng.random(len(inherited)), strict=True)
        gene = tuple(new if draw < _MUTATION_RATE else old for old, new, draw in choices)
        f = min(max(rng.normal(mother.f, _JITTER), _LEAST_F), 1.0)
        cr = min(max(rng.normal(father.cr, _JITTER), 0.0), 1.0)
        return Configuration(gene, f, cr)

    def _random_gene(self) -> tuple[str, ...]:
        draws = zip(_ALPHABETS, self._rng.random(len(_ALPHABETS)).tolist(), strict=True)
        return tuple(alphabet[int(draw * len(alphabet))] for alphabet, draw in draws)
