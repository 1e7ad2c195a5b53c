"""The engines against Keras `fit`, and a whole search against minionpy's C++ jSO, on F5."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from bench_winners import BUDGET, DIM, peer_run
from check_gpu import networks, random_cells, unlimited
from timing import cpu_seconds, print_table

import optlearn
from optlearn.base import clock
from optlearn.core.objective import Objective
from optlearn.core.stop import Stop
from optlearn.nas.engines.native import NativeNetwork
from optlearn.nas.engines.network import Chunk, PointNetwork
from optlearn.nas.engines.tensorflow_compiled import traces
from optlearn.nas.engines.tensorflow_network import TensorFlowNetwork
from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.notation import parse
from optlearn.nas.plan import CHANNELS, SIDE, build_plan
from optlearn.nas.training import RATE, REACH, draw_inputs

SEARCHES, ROUND_STEPS = 5, 400
PROBLEM = optlearn.problem("cec17", function=5, dim=DIM)
PLAN = build_plan(parse("conv conv max conv").graph, DIM)
INPUTS = draw_inputs(0).astype("float32")
ROWS = {1: 1024, 64: 16_384}  # enough steps that the start of `fit` does not count


def keras_training(batch_size: int) -> Callable[[], object]:
    layers = tf.keras.layers
    first, second, third, fourth = (layers.Conv2D(CHANNELS, 3, padding="same") for _ in range(4))
    pool = layers.MaxPool2D(3, strides=1, padding="same")
    body = [layers.Input((SIDE, SIDE, 1)), first, second, third, pool, fourth]
    model = tf.keras.Sequential([*body, layers.Flatten(), layers.Dense(DIM)])
    assert model.count_params() == PLAN.size
    form = PROBLEM.tensorflow_form()

    def loss(_: Any, outputs: Any) -> Any:
        points = tf.cast(tf.clip_by_value(outputs, -REACH, REACH), tf.float64)
        return tf.cast(form(points), tf.float32)

    model.compile(tf.keras.optimizers.Adam(RATE), loss)
    images = INPUTS[: ROWS[batch_size]].reshape(-1, SIDE, SIDE, 1).astype(np.float32)
    return lambda: model.fit(images, np.zeros(len(images)), batch_size, verbose=0, shuffle=False)


def engine_training(engine: type[PointNetwork], batch_size: int) -> Callable[[], object]:
    network = engine(PLAN, PLAN.draw_weights(np.random.default_rng(0)), INPUTS)
    objective = Objective(PROBLEM, Stop(budget=10**9), np.zeros(DIM), gradient_cost=0)
    return lambda: network.train(objective, Chunk(ROWS[batch_size], batch_size, RATE))


def engine_rows() -> Iterator[list[object]]:
    for batch_size, rows in ROWS.items():
        engines = (engine_training(each, batch_size) for each in (TensorFlowNetwork, NativeNetwork))
        # The least of three leaves out the first, which traces or compiles.
        seconds = cpu_seconds(keras_training(batch_size), *engines, repeats=3)
        keras, ours, native = (1e6 * each / rows for each in seconds)
        yield [batch_size, keras, ours, native, keras / ours, keras / native]


def round_rows() -> Iterator[list[object]]:
    """The round's networks one at a time, and all together."""
    for engine in (TensorFlowNetwork, NativeNetwork):
        members, chunk = networks(engine, random_cells(32)), Chunk(ROUND_STEPS, 1, RATE)

        def in_turn(members: list[PointNetwork] = members, chunk: Chunk = chunk) -> None:
            for network in members:
                network.train(unlimited(), chunk)

        together = partial(engine.train_together, unlimited(), members, [chunk] * len(members))
        alone, whole = (1e6 * s / ROUND_STEPS for s in cpu_seconds(in_turn, together, repeats=2))
        alone /= len(members)
        yield [engine.engine, alone, round(whole), whole / alone]


def searched(seed: int, budget: int = BUDGET, **settings: Any) -> tuple[float, float]:
    """The processor seconds on the run's clock, and those spent compiling."""
    marks: list[float] = []
    clock.observers.append(lambda _: marks.append(time.process_time()))
    began, method = time.process_time(), {"name": "nas", **settings}
    optlearn.minimize(PROBLEM, method, budget=budget, gradient_cost=0, seed=seed)
    clock.observers.pop()
    compiling = sum(marks[1::2]) - sum(marks[::2])
    return time.process_time() - began - compiling, compiling


def search_rows() -> Iterator[list[object]]:
    """The time depends on the cells that a search meets, which differ between engines."""
    engines = ("native", "tensorflow")
    found = np.array(
        [[searched(seed, engine=each) for each in engines] for seed in range(SEARCHES)]
    )
    (native, tensorflow), compiling = found[..., 0].mean(axis=0), found[:, 1, 1].sum()
    [peer] = cpu_seconds(peer_run("jso", 5), repeats=2)
    yield [native, tensorflow, tensorflow / native, compiling, peer, native / peer]


def trace_rows() -> Iterator[list[object]]:
    for candidates in (100, 200):
        before = traces.total()
        searched(0, BUDGET // 10, engine="tensorflow", candidates=candidates, screening=0.9)
        yield [candidates, traces.total() - before, traces.total()]


if __name__ == "__main__":
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    print_table(
        f"A MAC run of {BUDGET:,} evaluations on F5 at D = 30: seconds, the mean of {SEARCHES}",
        [
            "native",
            "tensorflow",
            "ratio",
            "XLA compiling, in all",
            "minionpy's jSO",
            "native / jSO",
        ],
        search_rows(),
    )
    print_table(
        "A step at batch size 1, for 32 random cells: microseconds",
        ["engine", "one network", "the round", "ratio"],
        round_rows(),
    )
    print_table(
        "Traces, each compiled once by XLA",
        ["candidates", "new in this search", "in this process"],
        trace_rows(),
    )
    print_table(
        "Training a six-layer network on F5 at D = 30: microseconds an evaluation",
        ["batch", "Keras fit", "tensorflow", "native", "Keras / tensorflow", "Keras / native"],
        engine_rows(),
    )
