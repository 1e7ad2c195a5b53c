"""The engines against Keras `fit`, and a whole search against minionpy's C++ jSO, on F5."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from bench_jso import BUDGET, DIM, peer_run
from timing import cpu_seconds, print_table

import optlearn
from optlearn.core.objective import Objective
from optlearn.core.stop import Stop
from optlearn.nas.engines.native import NativeNetwork
from optlearn.nas.engines.network import PointNetwork
from optlearn.nas.engines.tensorflow_network import TensorFlowNetwork
from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.notation import parse
from optlearn.nas.plan import CHANNELS, SIDE, build_plan
from optlearn.nas.training import RATE, REACH, draw_inputs

SEARCHES = 5
PROBLEM = optlearn.problem("cec17", function=5, dim=DIM)
PLAN = build_plan(parse("conv conv max conv").graph, DIM)
INPUTS = draw_inputs(0)
ROWS = {1: 2048, 32: 16_384, 64: 16_384}  # enough steps that the start of `fit` does not count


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
    return lambda: network.train(objective, ROWS[batch_size], batch_size, RATE)


def engine_rows() -> Iterator[list[object]]:
    for batch_size, rows in ROWS.items():
        engines = (engine_training(each, batch_size) for each in (TensorFlowNetwork, NativeNetwork))
        # The least of three leaves out the first, which traces or compiles.
        seconds = cpu_seconds(keras_training(batch_size), *engines, repeats=3)
        keras, ours, native = (1e6 * each / rows for each in seconds)
        yield [batch_size, keras, ours, native, keras / ours, keras / native]


def search_rows() -> Iterator[list[object]]:
    method = {"name": "nas", "strategy": "mac", "engine": "native"}

    def search() -> None:
        for seed in range(SEARCHES):  # the time depends on the cells that a search meets
            optlearn.minimize(PROBLEM, method, budget=BUDGET, gradient_cost=0, seed=seed)

    ours, theirs = cpu_seconds(search, peer_run(5), repeats=2)
    yield [ours / SEARCHES, theirs, ours / SEARCHES / theirs]


if __name__ == "__main__":
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    print_table(
        "Training a six-layer network on F5 at D = 30: microseconds an evaluation",
        ["batch", "Keras fit", "tensorflow", "native", "Keras / tensorflow", "Keras / native"],
        engine_rows(),
    )
    print_table(
        f"A run of {BUDGET:,} evaluations on F5 at D = 30: seconds",
        [f"MAC, mean of {SEARCHES}", "minionpy's jSO", "times as long"],
        search_rows(),
    )
