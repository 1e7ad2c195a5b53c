"""The `rl` strategy (section 2.4): REINFORCE with a moving baseline trains a controller."""

import math
from collections.abc import Iterator

import numpy as np

from optlearn.base.arrays import Array
from optlearn.nas.cell import NodeCell
from optlearn.nas.space import SearchSpace
from optlearn.nas.strategies.base import SearchStrategy, ranks
from optlearn.nas.strategies.controller import controller_for

# Over the root of the number of candidates, as noisy steps add up. Zoph and Le, with 12,800
# candidates, used 0.0006.
_RATE = 0.15
_BASELINE_DECAY = 0.9
_DRAWS = 32
# Untrainable cells outnumber the rest at first, and at full weight they would drown the scores.
_PENALTY_WEIGHT = 0.1


class Reinforce(SearchStrategy[NodeCell]):
    def __init__(self, space: SearchSpace, rng: np.random.Generator, expected: int) -> None:
        super().__init__(space)
        self._rng = rng
        self._rate = _RATE / math.sqrt(max(expected, 10))
        self._controller = controller_for(space)
        self._learner = self._controller.new_learner(rng)
        self._baseline = 0.5
        # Each candidate not yet learned from, with the cells that were drawn and refused before it.
        self._episodes: dict[NodeCell, list[NodeCell]] = {}

    def _proposals(self) -> Iterator[NodeCell]:
        while True:
            for candidate in [cell for cell in self._episodes if cell in self.scores]:
                self._learn(candidate, self._episodes.pop(candidate))
            refused: list[NodeCell] = []
            for cell in map(
                self._space.cell, self._controller.draw(self._learner, _DRAWS, self._rng)
            ):
                if self._is_new(cell):
                    self._episodes[cell] = refused
                    yield cell
                    break
                refused.append(cell)
            else:  # the controller has settled on cells that were all tried
                yield self._space.sample(self._rng)

    def _learn(self, candidate: NodeCell, refused: list[NodeCell]) -> None:
        """A reward is from 0 to 1 by rank. A repeat has its twin's; a penalty is below 0."""
        keys = (cell.key for cell in self.scores)
        rewards = dict(zip(keys, 1 - ranks(self.scores.values()), strict=True))
        advantages = {candidate: rewards[candidate.key] - self._baseline}
        for cell in refused:
            penalty = self._space.penalty(cell)
            reward = -penalty / 10 if penalty else rewards.get(cell.key, self._baseline)
            advantages[cell] = _PENALTY_WEIGHT * (reward - self._baseline) / len(refused)
        self._learner = self._controller.reinforce(
            self._learner,
            np.array([self._space.genes(cell) for cell in advantages], dtype=np.int32),
            np.array(
                [gain * self._counts(cell) for cell, gain in advantages.items()], dtype=np.float32
            ),
            np.float32(self._rate),
        )
        self._baseline += (1 - _BASELINE_DECAY) * advantages[candidate]

    def _counts(self, cell: NodeCell) -> Array:
        """1 for each gene that can have earned the reward. The others would add only noise."""
        space, trained = self._space, not self._space.penalty(cell)
        operations = [trained and node in cell.live_nodes for node in range(1, space.nodes + 1)]
        return np.array([*[True] * len(space.possible_edges), *operations, trained], dtype=float)
