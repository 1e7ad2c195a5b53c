"""The search with inheritance, which is our addition. It suits landscapes that smoothing does not.

A wide cloud of angles only straightens a chain. So here the cloud is narrow, and the budget goes
to many short trainings, called hops. A hop starts from its parent's weights with a few neighbouring
output biases shaken. Each architecture gets some hops, and inherits the place of the last.
"""

import math
from dataclasses import dataclass

import numpy as np

from optlearn.base.arrays import Array
from optlearn.nas.cells import Architecture
from optlearn.nas.engines.network import Chunk, PointNetwork
from optlearn.nas.schedule import PROBES, Training, rows_a_call
from optlearn.nas.search_state import SearchState, StartStrategy, Trained
from optlearn.nas.training import draw_place

_USUAL_CANDIDATES, _FEWEST_HOPS_EACH = 12, 4
_POLISH_SHARE, _POLISH_SLOWER, _POLISH_FALL = 0.02, 10, 300


@dataclass(frozen=True)
class Hops:
    """Tuned on random chains: see experiments/study_nas_inheritance.py. The box is 200 wide."""

    rows: int = 150  # of a hop, at batch size 1
    stride: float = 1.0  # Adam's first rate for the output biases
    rate: float = 1e-5  # and for the kernels and the head's matrix
    fall: float = 10.0  # of both rates over a hop
    narrowing: float = 3e-4  # of a new head's matrix
    shaken: int = 4  # the most biases
    shake: float = 50.0
    fresh_share: float = 0.05  # of hops, which start at a random place
    # A worse hop becomes the parent by Metropolis's rule, at this share of the problem's own
    # `hop_temperature`. Where there is none, only a better one does.
    temperature: float = 0.4


class InheritingSearch:
    def __init__(self, state: SearchState, hops: Hops) -> None:
        self._state, self._hops = state, hops
        self._rng, self._dim = state.rng, state.objective.dim
        self._temperature = hops.temperature * (state.objective.shortcuts.hop_temperature or 0.0)
        self._parent: Trained | None = None

    def run(self, start_strategy: StartStrategy, candidates: int | None) -> None:
        state = self._state
        kept = _POLISH_SHARE * state.rows
        count = int(state.rows / (_FEWEST_HOPS_EACH * self._hops.rows * state.round_size))
        count = candidates or max(1, min(_USUAL_CANDIDATES, count))
        strategy = start_strategy(count)
        for left in range(count, 0, -1):
            if not (asked := state.ask(strategy, 1)):
                break
            # A plug-in, or `fixed`, may name another batch size.
            architecture = asked[0].with_batch_size(1)
            rows = (state.rows_left - kept) / left
            strategy.tell(asked[0], self._hop_with(architecture, rows))
        assert state.best
        if state.rows_left - kept > self._hops.rows:  # the strategy has run out
            self._hop_with(state.best.architecture, state.rows_left - kept, is_new=False)
        self._polish(state.best)

    def _hop_with(self, architecture: Architecture, rows: float, is_new: bool = True) -> float:
        """Hop for about so many rows. Returns the lowest value met."""
        state, hops = self._state, self._hops
        networks = [state.new_network(architecture) for _ in range(state.round_size)]
        self._hand_down(architecture, networks[0])
        rounds = max(1, round(rows / len(networks) / hops.rows))
        hop_rows = max(1, int(rows / len(networks) / rounds))
        cost, lowest = state.objective.cost, math.inf
        try:
            for _ in range(rounds):
                for network in networks:
                    first_input = int(self._rng.integers(len(network.inputs)))
                    network.restart(self._child_weights(), first_input)
                trainings = {each: self._descent(each, hop_rows, 1, hops.fall) for each in networks}
                state.train(dict.fromkeys(networks, architecture), trainings)
                for network in networks:
                    lowest = min(lowest, network.lowest)
                    self._consider(architecture, network)
        finally:
            lowest = min(lowest, *(network.lowest for network in networks))
            if is_new:
                state.log(architecture, state.objective.cost - cost, lowest)
        return lowest

    def _hand_down(self, architecture: Architecture, network: PointNetwork) -> None:
        """Make a narrow network of a new architecture the parent, at the old parent's place."""
        weights = network.plan.draw_weights(self._rng)
        matrix, biases = network.plan.split_head(weights)
        matrix *= self._hops.narrowing
        if parent := self._parent:
            parent.network.restart(parent.weights)
            biases[:] = parent.network.outputs(network.inputs[:PROBES]).mean(axis=0)
        else:
            biases[:] = draw_place(self._dim, self._rng)
        self._parent = Trained(parent.value if parent else math.inf, architecture, network, weights)

    def _child_weights(self) -> Array:
        assert self._parent
        hops, rng, weights = self._hops, self._rng, self._parent.weights.copy()
        _, biases = self._parent.network.plan.split_head(weights)
        if self._parent.value == math.inf or rng.random() < hops.fresh_share:
            biases[:] = draw_place(self._dim, rng)
        else:
            count = rng.integers(1, min(hops.shaken, self._dim) + 1)
            neighbours = (rng.integers(self._dim) + np.arange(count)) % self._dim
            biases[neighbours] += rng.normal(0, hops.shake, count)
        return weights

    def _consider(self, architecture: Architecture, child: PointNetwork) -> None:
        assert self._parent
        if child.lowest < self._parent.value + self._temperature * self._rng.exponential():
            self._parent = Trained(child.lowest, architecture, child, child.weights.copy())

    def _polish(self, best: Trained) -> None:
        best.network.restart(best.weights)
        while True:
            rows = max(1, int(self._state.rows_left))
            training = self._descent(best.network, rows, _POLISH_SLOWER, _POLISH_FALL)
            self._state.train({best.network: best.architecture}, {best.network: training})

    def _descent(self, network: PointNetwork, rows: int, slower: float, fall: float) -> Training:
        hops, decay, at_once = self._hops, fall ** (-1 / rows), rows_a_call(network)
        for done in range(0, rows, at_once):
            rate = hops.rate / slower * decay**done
            yield Chunk(min(at_once, rows - done), 1, rate, decay, hops.stride / hops.rate)
