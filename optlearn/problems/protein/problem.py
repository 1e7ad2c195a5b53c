"""Folding a chain as a problem. Compiled code is imported at first use, not to check settings."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.shortcuts import Beads, Kernel
from optlearn.core.space import Space
from optlearn.core.traits import declare
from optlearn.problems.compiled.problem import KernelPair, KernelProblem
from optlearn.problems.protein.model import Geometry, angle_count, closest_approach
from optlearn.problems.protein.published import PAPER_CHAINS
from optlearn.problems.protein.sequence import Sequence, ab_chain, lowest_published, normalise

# Distances between residues. Where two bonds cross, two of their ends are within 1 / sqrt(2).
_CROSSED, _CLEAR = 0.71, 0.95


class _Angles(Space):
    def __init__(self, residues: int, geometry: Geometry) -> None:
        super().__init__([(-math.pi, math.pi)] * angle_count(residues, geometry), periodic=True)
        self._geometry = geometry

    def draw_start(self, rng: np.random.Generator) -> Array:
        """Random bends, straightened until no residues touch. With uniform ones a chain nearly
        always crosses itself, and no descent undoes that."""
        angles = rng.uniform(0.2, 0.8) * super().draw_start(rng)
        while closest_approach(angles, self._geometry) < _CLEAR:
            angles *= 0.8
        return angles


class Protein(KernelProblem):
    hop_temperature = 1.0  # the depth of an AA contact
    is_chain = True

    def __init__(self, sequence: str, space: Geometry) -> None:
        self.sequence = normalise(sequence)
        self.chain = ab_chain(self.sequence)
        self.geometry = space
        super().__init__(_Angles(len(self.chain), space))

    def describe(self) -> Mapping[str, Any]:
        energy, source = lowest_published(self.chain, self.geometry)
        return {
            "sequence": self.sequence,
            "chain": self.chain,
            "space": self.geometry,
            "dim": self.dim,
            "lowest_published": energy,
            "published_source": source,
        }

    def stand_in(self, best: Array) -> Array | None:
        """The straight chain, for a fold that crosses itself or has more energy than that."""
        straight = np.zeros(self.dim)
        found, unfolded = self.value([best, straight])
        is_fold = found <= unfolded and closest_approach(best, self.geometry) > _CROSSED
        return None if is_fold else straight

    def _compile(self) -> KernelPair:
        from optlearn.problems.protein.energy import energy

        return KernelPair(self._bind(energy), self._bind(energy, gradient=False))

    def move_kernel(self) -> Kernel:
        from optlearn.problems.protein.moves import move

        return self._bind(move)

    def metric_kernel(self) -> Kernel:
        from optlearn.problems.protein.metric import precondition

        return self._bind(precondition)

    def beads(self) -> Beads:
        from optlearn.problems.protein.repair import angles_of

        is_a = np.array([kind == "A" for kind in self.chain], np.int64)
        return Beads(is_a, self.geometry, partial(angles_of, self.move_kernel(), self.dim))

    def _bind(self, function: Any, gradient: bool = True) -> Kernel:
        from optlearn.problems.protein.geometry import bind

        return bind(function.address, self.chain, 2 if self.geometry == "2d" else 3, gradient)

    def tensorflow_form(self) -> Callable[[Any], Any]:
        from optlearn.problems.protein.tensorflow_form import energy_function

        return energy_function(self.chain, self.geometry)


@declare(revision=2, axes={"sequence": list(PAPER_CHAINS)})
def protein(sequence: Sequence, space: Geometry = "2d") -> Protein:
    """The energy of a chain in the AB off-lattice model, over its angles in radians. A sequence
    is a named chain (1BXP), a Fibonacci chain (F13), an AB string or amino-acid letters."""
    return Protein(sequence, space)
