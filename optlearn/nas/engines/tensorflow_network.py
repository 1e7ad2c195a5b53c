"""The TensorFlow engine: a round of networks trains in one call of one compiled loop."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from optlearn.base import clock
from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.space import Space
from optlearn.core.stop import EndOfRun
from optlearn.nas.engines import tensorflow_step as step
from optlearn.nas.engines.frame import Packing, Wiring
from optlearn.nas.engines.network import Chunk, PointNetwork
from optlearn.nas.engines.tensorflow_compiled import Compiled
from optlearn.nas.engines.tensorflow_setup import tf, worker_device
from optlearn.nas.engines.tensorflow_step import Chunks, Shape, State, Task
from optlearn.nas.plan import PIXELS
from optlearn.nas.training import REACH, OutputMap, in_box

# The sizes of round that are compiled. A round takes the next, and leaves the rest empty.
CAPACITIES = (1, 8, 32)
_ROWS_AT_ONCE = 32
_PROBLEMS_KEPT = 4

_features, _propose, _learn = Compiled(step.features), Compiled(step.propose), Compiled(step.learn)


class TensorFlowNetwork(PointNetwork):
    engine = "tensorflow"

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring(self.plan)

    def features(self, inputs: Array) -> Array:
        packing = Packing([self.wiring], 1, self.wiring.frame.outputs, self.dtype)
        shape = Shape(packing.frame, 1, packing.pieces, _ROWS_AT_ONCE, skips_work())
        weights = packing.pack([self.weights], one=1)._replace(head=(), places=())
        circuit = packing.circuit()
        padded = np.pad(inputs.astype(self.dtype), [(0, -len(inputs) % _ROWS_AT_ONCE), (0, 0)])
        with tf.device(worker_device().name):
            batches = [
                np.hstack(_features(shape, weights, circuit, batch).numpy())
                for batch in padded.reshape(-1, _ROWS_AT_ONCE, PIXELS)
            ]
        return np.concatenate(batches)[: len(inputs), : self.plan.features]

    def step(self, slopes: Array, rate: float) -> None:
        rows, dim = slopes.shape
        open_box = OutputMap.onto(Space([(-REACH, REACH)] * dim, bounded=False))
        with tf.device(worker_device().name):
            Round([Job(self, Chunk(rows, rows, rate))], open_box).learn(slopes)

    @classmethod
    def train_together(
        cls, objective: Objective, networks: Sequence[Self], chunks: Sequence[Chunk]
    ) -> list[Array]:
        left, jobs = objective.account.reserve(sum(chunk.rows for chunk in chunks)), []
        for network, chunk in zip(networks, chunks, strict=True):
            jobs.append(Job(network, chunk._replace(rows=min(chunk.rows, left))))
            left -= jobs[-1].chunk.rows
        is_cut_off = not jobs[-1].chunk.rows
        with tf.device(worker_device().name):
            while due := [job for job in jobs if job.chunk.rows]:
                for group in _rounds(due):
                    Round(group, OutputMap.of(objective)).run(objective)
        if is_cut_off:
            raise EndOfRun("budget", objective.account)
        return [np.concatenate(job.values) for job in jobs]


def skips_work() -> bool:
    return worker_device().device_type != "GPU"


class Job:
    """A network, what is left of its chunk, and the values so far."""

    def __init__(self, network: TensorFlowNetwork, chunk: Chunk) -> None:
        self.network, self.chunk = network, chunk
        self.values: list[Array] = []

    @property
    def next_rows(self) -> int:
        size = self.chunk.batch_size
        return min(self.chunk.rows, max(1, step.ROWS_A_CALL // size) * size)

    def advance(self, values: Array) -> None:
        network, chunk = self.network, self.chunk
        steps = -(-len(values) // chunk.batch_size)
        network.steps += steps
        network.next_input += len(values)
        rate = chunk.rate * chunk.decay**steps
        self.chunk = chunk._replace(rows=chunk.rows - len(values), rate=rate)
        self.values.append(values)


def _rounds(jobs: list[Job]) -> Iterator[list[Job]]:
    """Groups that share a frame and a batch size, and that fit the capacity and the head's pool."""
    alike = defaultdict(list)
    for job in jobs:
        alike[job.network.wiring.frame, job.chunk.batch_size].append(job)
    for (frame, _), waiting in alike.items():
        while waiting:
            # A round that is three quarters empty is slower than several smaller ones.
            capacity = max(size for size in CAPACITIES if size == 1 or 4 * len(waiting) > size)
            pieces = np.cumsum([len(each.network.plan.outputs) for each in waiting[:capacity]])
            count = int(np.sum(pieces <= frame.head_pieces(capacity)))
            yield waiting[:count]
            del waiting[:count]


class Round:
    """The arguments of one call."""

    def __init__(self, jobs: list[Job], box: OutputMap) -> None:
        self._jobs = jobs
        networks = [job.network for job in jobs]
        frame, pieces = networks[0].wiring.frame, sum(len(each.plan.outputs) for each in networks)
        capacity = min(n for n in CAPACITIES if n >= len(jobs) and frame.head_pieces(n) >= pieces)
        pieces = 2 * capacity if pieces <= 2 * capacity else frame.head_pieces(capacity)
        wirings = [each.wiring for each in networks]
        self._packing = Packing(wirings, capacity, pieces, networks[0].dtype)
        self._flats = [[each.weights for each in networks]]
        self._flats += [[each.moments[order] for each in networks] for order in (0, 1)]
        self.shape = Shape(frame, capacity, pieces, jobs[0].chunk.batch_size, skips_work())
        self.state = State(*map(self._packing.pack, self._flats, (1, 0, 0)))
        box = box._replace(shortest=np.float64(box.shortest))
        inputs = _on_device(_Same(networks[0].inputs), worker_device().name)
        self.task = Task(self._packing.circuit(), self._chunks(), box, inputs)

    def learn(self, gradients: Array) -> None:
        """One step of a lone network."""
        state = _learn(self.shape, self.state, self.task, np.int32(0), gradients[None])
        self._finish(state, np.zeros((1, 1, len(gradients))))

    def run(self, objective: Objective) -> None:
        if not (loop := training_loop(objective)):
            return self._run_on_host(objective)
        state, log = loop(self.shape, self.state, self.task)
        self._finish(state, log.values.numpy())
        ends = []
        for job, point in zip(self._jobs, log.best_points.numpy(), strict=False):
            values = job.network.met(job.values[-1])
            try:
                with job.network.charged(objective):
                    objective.report(values, in_box(point, objective.space))
            except EndOfRun as end:  # the others have been evaluated too
                ends.append(end)
        if ends:
            raise ends[0]
        return None

    def _run_on_host(self, objective: Objective) -> None:
        """A problem with no TensorFlow form is called between the two halves of each step."""
        shape, rows, size = self.shape, self.task.chunks.rows, self.shape.batch_size
        state, task = self.state, self.task
        log = np.zeros((-(-rows.max() // size), shape.capacity, size))
        try:
            for index in range(len(log)):
                points = _propose(shape, state.weights, task, np.int32(index)).numpy()
                gradients = np.zeros_like(points)
                for member in np.flatnonzero(rows > index * size):
                    network, due = self._jobs[member].network, slice(rows[member] - index * size)
                    with network.charged(objective):
                        values, gradients[member, due] = objective.value_and_gradient(
                            points[member, due]
                        )
                    log[index, member, due] = network.met(values)
                learned = _learn(shape, state, task, np.int32(index), gradients)
                state = tf.nest.map_structure(np.asarray, learned)
        finally:  # a limit may end the run at any step
            self._finish(state, log)

    def _finish(self, state: State, log: Array) -> None:
        for packed, flats in zip(state, self._flats, strict=True):
            self._packing.unpack(packed, flats)
        for member, job in enumerate(self._jobs):
            job.advance(log[:, member].ravel()[: job.next_rows])

    def _chunks(self) -> Chunks:
        table = np.zeros((self.shape.capacity, len(Chunks._fields)))
        for row, job in zip(table, self._jobs, strict=False):
            network, (_, _, *rates) = job.network, job.chunk
            row[:] = job.next_rows, network.next_input % len(network.inputs), network.steps, *rates
        rows, next_input, *reals = table.T
        return Chunks(rows.astype(np.int32), next_input.astype(np.int32), *reals)


class _Same:
    """A key for a cache, equal only for the same object."""

    def __init__(self, item: Any) -> None:
        self.item = item

    def __hash__(self) -> int:
        return id(self.item)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.item is self.item


@lru_cache(maxsize=1)
def _on_device(array: _Same, device: str) -> Any:
    with tf.device(device):
        return tf.identity(array.item)


def training_loop(objective: Objective) -> Compiled | None:
    """The loop with the problem inside it, if that has a TensorFlow form."""
    return _loop_of(_Same(objective.shortcuts), objective.dim)


_loops: dict[bytes, Compiled] = {}


@lru_cache(maxsize=1)
@clock.stopped()
def _loop_of(problem: _Same, dim: int) -> Compiled | None:
    """Each run builds its problem anew, so a loop is known by the graph of its problem."""
    if not (form := problem.item.tensorflow_form()):
        return None
    points = tf.TensorSpec([1, dim], tf.float64)
    graph = tf.function(form, autograph=False).get_concrete_function(points).graph
    if graph.external_captures:  # their values are not in the graph
        return Compiled(step.train, form)
    key = graph.as_graph_def().SerializeToString(deterministic=True)
    if key not in _loops:
        if len(_loops) == _PROBLEMS_KEPT:
            del _loops[next(iter(_loops))]
        _loops[key] = Compiled(step.train, form)
    return _loops[key]
