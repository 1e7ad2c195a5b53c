"""The search for a front, or among bits, which is our addition. Neither has a gradient.

A network's input is a weighting of the objectives, and its output is a distribution: a probability
for each bit, and the mean of a normal for each other variable. A few points are drawn from it, and
their order under the weighting gives an estimate of the gradient.
"""

import math
from dataclasses import dataclass

import numpy as np

from optlearn.base.arrays import Array, Mask
from optlearn.core.evaluations import INFEASIBLE
from optlearn.core.trade_off import Scale, is_on_front, thinned
from optlearn.nas.cells import Architecture
from optlearn.nas.engines.network import PointNetwork
from optlearn.nas.plan import PIXELS
from optlearn.nas.schedule import PROBES, Schedule
from optlearn.nas.search_state import SearchState, StartStrategy, Trained
from optlearn.nas.training import GRADIENT_LIMIT, INPUTS, RATE, REACH, OutputMap

# Lengths are in the network's box, which is 200 wide.
DRAWS = 8  # for each input
_FIRST_DEVIATION, _LAST_DEVIATION = 25.0, 2.0
_TRAVEL = 100  # in deviations: how far a whole training could take each output
_FREQUENCY = 2.5  # of the inputs' waves. Higher ones can bend more, and learn more slowly
_BEYOND_IDEAL = 0.3  # so that lopsided weightings press on the ends of the front
_SUM_SHARE = 0.01  # so that no objective is ever ignored
_USUAL_CANDIDATES = 4
_FEWEST_STEPS = 1000  # of a training, before a step takes several inputs
_KEPT = 100  # points of a network's front


def weighted_inputs(waves: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Uniform weightings, and the input for each. `waves` has a random matrix for each objective.

    A network is all but linear, so without the cosine it could only learn a straight line.
    """
    weightings = rng.dirichlet(np.ones(len(waves)), count)
    return weightings, REACH * np.cos(weightings @ waves)


def draw(outputs: Array, is_bit: Mask, deviation: float, rng: np.random.Generator) -> Array:
    """(n, dim) -> (n, DRAWS, dim). A bit lands on a wall, and its output is its mean."""
    shape, means = (len(outputs), DRAWS, len(is_bit)), outputs[:, None]
    bits = np.where(rng.uniform(-REACH, REACH, shape) < means, REACH, -REACH)
    return np.where(is_bit, bits, means + deviation * rng.standard_normal(shape))


def rank_gradient(drawn: Array, values: Array) -> Array:
    """The covariance of each coordinate with a draw's rank, which runs from -1 (best) to 1.

    It estimates the gradient of the expected rank: by a bit's log-odds, or by a normal's mean in
    units of its variance. (n, DRAWS, dim), (n, DRAWS) -> (n, dim).
    """
    beats = values[:, :, None] < values[:, None, :]
    ranks = (beats.sum(axis=1) - beats.sum(axis=2)) / (DRAWS - 1)
    return np.einsum("nk,nkd->nd", ranks, drawn) / DRAWS


@dataclass
class _Candidate:
    architecture: Architecture
    network: PointNetwork
    front: Array  # of the feasible points that it has met. It sets the objectives' scales


class SamplingSearch:
    def __init__(self, state: SearchState, schedule: Schedule) -> None:
        self._state, self._schedule, self._objective = state, schedule, state.objective
        self._is_bit, self._box = state.objective.space.is_bit, OutputMap.of(state.objective)
        phases = state.rng.uniform(0, 2 * np.pi, PIXELS)
        waves = state.rng.normal(phases, _FREQUENCY, (state.objective.objectives, PIXELS))
        self._weightings, inputs = weighted_inputs(waves, INPUTS, state.rng)
        state.inputs[:], state.objective.artifacts["waves"] = inputs, waves
        self._scoring_box: Scale | None = None

    def run(self, start_strategy: StartStrategy, candidates: int | None) -> None:
        """Screen candidates from fresh weights, and train the best further."""
        state, left = self._state, candidates or _USUAL_CANDIDATES
        each = self._schedule.screening_share * self._objective.remaining / left
        strategy = start_strategy(left)
        while left and (asked := state.ask(strategy, min(state.round_size, left))):
            left -= len(asked)
            for architecture in asked:
                strategy.tell(architecture, self._screen(architecture, each))
        while True:
            self._train(self._best, max(1, self._objective.remaining))

    def _screen(self, architecture: Architecture, evaluations: float) -> float:
        state, objective, box = self._state, self._objective, self._box
        network = state.new_network(architecture)
        # Not at the box's centre, where benchmarks such as DTLZ have their optimum.
        matrix, biases = network.plan.split_head(network.weights)
        matrix[:], biases[:] = 0, ~self._is_bit * (objective.start - box.centre) / box.scale
        candidate = _Candidate(architecture, network, np.empty((0, objective.objectives)))
        try:
            self._train(candidate, evaluations)
        finally:
            score = self._score(candidate)
            state.log(architecture, network.cost, score)
            if not state.best or score < state.best.value:
                self._best = candidate  # its weights are not copied, as they go on learning
                state.best = Trained(score, architecture, network, network.weights)
        return score

    def _score(self, candidate: _Candidate) -> float:
        """The lowest value, or minus the hypervolume in the box of the run's first front."""
        if self._objective.objectives == 1:
            return candidate.network.lowest
        if not len(candidate.front):
            return math.inf
        self._scoring_box = self._scoring_box or Scale.around(candidate.front)
        return -self._scoring_box.hypervolume(candidate.front)

    def _train(self, candidate: _Candidate, evaluations: float) -> None:
        """The normals narrow geometrically, and the rate falls with them."""
        network, rows = candidate.network, math.ceil(evaluations / DRAWS)
        size = max(1, min(candidate.architecture.batch_size, rows // _FEWEST_STEPS))
        # In deviations. What a step learns of each output goes as sqrt(its draws / dim).
        stride = min(1.0, _TRAVEL * math.sqrt(self._objective.dim * size * DRAWS) / evaluations)
        # Adam moves every weight by about its rate, and so an output by this many times that.
        gain = np.abs(network.features(network.inputs[:PROBES])).sum(axis=1).mean()
        rate = self._schedule.rate / RATE * stride / gain
        last = _FIRST_DEVIATION if self._is_bit.all() else _LAST_DEVIATION
        for deviation in np.geomspace(_FIRST_DEVIATION, last, math.ceil(rows / size)):
            network.step(self._slopes(candidate, size, deviation), rate * deviation)
            self._objective.end_iteration()

    def _slopes(self, candidate: _Candidate, size: int, deviation: float) -> Array:
        """The estimated gradient at the outputs of the next inputs, which is paid for."""
        network, objective, is_bit = candidate.network, self._objective, self._is_bit
        due = (network.next_input + np.arange(size)) % INPUTS
        # Each of n bits keeps a chance of 1 / n to flip. A mean may pass a wall, to draw on it.
        limits = np.where(is_bit, REACH * (1 - 2 / max(3, is_bit.sum())), REACH + 2 * deviation)
        outputs = np.nan_to_num(network.outputs(network.inputs[due])).clip(-limits, limits)
        drawn = draw(outputs, is_bit, deviation, self._state.rng)
        with network.charged(objective):
            vectors = objective.vectors(self._box.points(drawn.reshape(-1, objective.dim)))
        if objective.objectives == 1:
            values = network.met(vectors)
        else:
            values = _weighted(candidate, vectors, self._weightings[due].repeat(DRAWS, axis=0))
        slopes = rank_gradient(drawn, values.reshape(size, DRAWS))
        slopes[(np.abs(outputs) == limits) & (slopes * outputs < 0)] = 0
        deviations = np.where(is_bit, REACH, deviation)
        return slopes / deviations * (GRADIENT_LIMIT / math.sqrt(objective.dim))


def _weighted(candidate: _Candidate, vectors: Array, weightings: Array) -> Array:
    """The worst weighted objective (Chebyshev), in units of the front, which takes these in.

    A sum would miss the concave parts of a front. An infeasible row is huge in every objective.
    """
    met = np.vstack([candidate.front, vectors[vectors[:, 0] < INFEASIBLE]])
    front = met[is_on_front(met)]
    candidate.front = front[thinned(front, _KEPT)] if len(front) > 2 * _KEPT else front
    scaled = Scale.around(met).applied(vectors) if len(met) else vectors
    terms = weightings * (scaled + _BEYOND_IDEAL)
    return terms.max(axis=1) + _SUM_SHARE * terms.sum(axis=1)
