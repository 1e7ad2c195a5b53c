"""The native engine is held to Keras's layers and autodiff, and the TensorFlow engine to it."""

import os
import subprocess
import sys

import numpy as np
import pytest

import optlearn
from optlearn.core.objective import Objective
from optlearn.core.stop import EndOfRun, Stop
from optlearn.nas.engines import tensorflow_network, tensorflow_setup
from optlearn.nas.engines.native import NativeNetwork
from optlearn.nas.engines.network import Chunk
from optlearn.nas.engines.tensorflow_compiled import traces
from optlearn.nas.engines.tensorflow_network import TensorFlowNetwork
from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.keras_model import keras_network
from optlearn.nas.notation import parse
from optlearn.nas.plan import build_plan
from optlearn.nas.space import SearchSpace
from optlearn.nas.training import BETA_1, OutputMap, draw_inputs

ENGINES = NativeNetwork, TensorFlowNetwork
INPUTS = draw_inputs(0)
RASTRIGIN = optlearn.problem("cec17", function=5, dim=10)
# Between them: every operation of both spaces, sums, concatenation and a skip to the output.
CELLS = [
    "conv conv conv",
    "conv max avg / 0-1 0-2 1-2 1-3 2-6 3-6 0-6",
    "max max conv",  # the second pool meets equal values
    "avg id / 0-1 0-2 1-6 2-6 0-6",
]
BLOCKS = [
    "sep3(0)+max(1) sep5(2)+avg(0) sep7(1)+id(2)",
    "1x7_7x1(0)+dil3(1) id(2)+dil3(2)",
    "id(0)+id(1) sep5(2)+max(2)",
]


def network(engine, genotype, dim=10, dtype="float64", channels=4):
    plan = build_plan(parse(genotype).graph, dim, channels)
    rng = np.random.default_rng(1)
    weights = plan.draw_weights(rng) + rng.normal(0, 0.01, plan.size)  # biases too
    return engine(plan, weights, INPUTS, dtype)


def objective(problem=RASTRIGIN, budget=1000):
    return Objective(problem, Stop(budget=budget), np.zeros(problem.dim), gradient_cost=0)


def assert_close(ours, theirs, tolerance=1e-8):
    np.testing.assert_allclose(ours, theirs, atol=tolerance * np.abs(theirs).max(), rtol=0)


def assert_same_training(genotypes, problem, batch_size, channels=4):
    """Two rounds, of chunks that differ in length and rate, and run past the inputs' end."""
    rounds = [[network(e, g, problem.dim, channels=channels) for g in genotypes] for e in ENGINES]
    objectives = objective(problem), objective(problem)
    for each in (*rounds[0], *rounds[1]):
        each.next_input = len(INPUTS) - 2
    for rows in batch_size, 2 * batch_size + 1:
        chunks = [
            Chunk(rows + i, batch_size, 1e-3 / (1 + i), 0.9, 30) for i in range(len(genotypes))
        ]
        values = (
            e.train_together(o, r, chunks)
            for e, o, r in zip(ENGINES, objectives, rounds, strict=True)
        )
        assert_close(*map(np.concatenate, values))
        for ours, theirs in zip(*rounds, strict=True):
            assert_close(ours.moments[0], theirs.moments[0])  # after one step, the gradient / 10
            assert_close(ours.weights, theirs.weights)
            assert (ours.cost, ours.steps, ours.next_input) == (
                theirs.cost,
                theirs.steps,
                theirs.next_input,
            )
            assert ours.lowest == pytest.approx(theirs.lowest)
    assert objectives[0].cost == objectives[1].cost == sum(each.cost for each in rounds[0])
    assert_close(objectives[0].best.point, objectives[1].best.point)
    for ours, theirs in zip(*rounds, strict=True):
        assert_close(ours.outputs(INPUTS[:40]), theirs.outputs(INPUTS[:40]))


def test_engines_agree_on_a_round_of_cells():
    assert_same_training(CELLS, RASTRIGIN, batch_size=1)


def test_engines_agree_on_wide_blocks_in_the_form_that_a_gpu_runs(monkeypatch):
    monkeypatch.setattr(tensorflow_network, "skips_work", lambda: False)
    assert_same_training(BLOCKS, optlearn.problem("protein", sequence="ABBABA"), 4, channels=8)


def bowl(function):
    return optlearn.from_function(function, [(1, 3)] * 10, gradient=lambda x: 2 * x)


def test_engines_agree_on_a_function_that_only_python_can_call():
    calls = []
    assert_same_training(CELLS[:1], bowl(lambda x: calls.append(x) or x @ x), batch_size=4)
    assert len(calls) == 2 * (4 + 9)


@pytest.mark.parametrize("engine", ENGINES)
def test_an_error_in_a_python_function_comes_out_as_itself(engine):
    with pytest.raises(ZeroDivisionError):
        network(engine, "conv").train(objective(bowl(lambda x: 1 // 0)), Chunk(8, 4, 1e-3))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_round_stops_at_the_budget_and_one_networks_nan_stays_its_own(engine):
    networks, account = [network(engine, genotype) for genotype in CELLS], objective(budget=8)
    networks[0].weights[:] = np.nan
    with pytest.raises(EndOfRun, match="budget"):
        engine.train_together(account, networks, [Chunk(3, 1, 1e-3)] * 4)
    assert [each.cost for each in networks] == [3, 3, 2, 0]
    assert np.isfinite(np.concatenate([each.weights for each in networks[1:]])).all()


def test_rounds_of_any_cells_share_one_compiled_loop():
    rng, before = np.random.default_rng(0), traces.total()
    for _ in range(10):
        problem = optlearn.problem("cec17", function=5, dim=10)  # anew, as for each run of a grid
        cells = [network(TensorFlowNetwork, str(SearchSpace().sample(rng))) for _ in range(3)]
        TensorFlowNetwork.train_together(objective(problem), cells, [Chunk(2, 1, 1e-3)] * 3)
        assert [each.cost for each in cells] == [2] * 3
    assert traces.total() - before <= 1


def test_a_whole_search_is_the_same_on_both_engines():
    method = {"name": "nas", "strategy": "fixed", "genotype": "conv @1", "dtype": "float64"}
    native, tensorflow = (
        optlearn.minimize(RASTRIGIN, method | {"engine": each.engine}, budget=60)
        for each in ENGINES
    )
    assert tensorflow.cost == native.cost == 60
    assert_close(tensorflow.x, native.x, 1e-4)


@pytest.mark.parametrize("genotype", [CELLS[1], *BLOCKS[:2]])
def test_outputs_and_gradients_are_those_of_keras_layers(genotype):
    ours, box = network(NativeNetwork, genotype, channels=8), OutputMap.of(objective())
    model, rows = keras_network(ours.plan, ours.weights), 5
    with tf.GradientTape() as tape:
        outputs = model(INPUTS[:rows].reshape(-1, 8, 8, 1))
    assert_close(ours.outputs(INPUTS[:rows]), outputs.numpy(), 1e-6)
    points = box.points(outputs.numpy())
    slopes = box.pull_back(box.inward(points, RASTRIGIN.value_and_gradient(points)[1])) / rows
    theirs = tape.gradient(outputs, model.weights, tf.constant(slopes))
    ours.train(objective(), Chunk(rows, rows, 1e-3))
    laid_out = keras_network(ours.plan, ours.moments[0] / (1 - BETA_1)).get_weights()
    for found, expected in zip(laid_out, theirs, strict=True):
        assert_close(found, expected.numpy(), 1e-3)  # Keras pools in single precision


@pytest.mark.parametrize("genotype", CELLS[:2] + BLOCKS[:2])
def test_single_precision_follows_double(genotype):
    single, double = (network(NativeNetwork, genotype, dtype=d) for d in ("float32", "float64"))
    assert_close(single.outputs(INPUTS[:50]), double.outputs(INPUTS[:50]), 1e-5)
    for each in single, double:
        each.train(objective(), Chunk(8, 8, 1e-3))
    assert_close(single.moments[0], double.moments[0], 1e-2)


def test_loading_is_quiet_leaves_logging_alone_and_workers_take_devices_in_turn():
    script = """
import logging, os
os.environ.pop("TF_CPP_MIN_LOG_LEVEL", None)
logging.getLogger("tensorflow").setLevel(logging.INFO)
from optlearn.nas.engines.tensorflow_setup import tf, worker_device
assert tf.get_logger().level != logging.ERROR and "TF_CPP_MIN_LOG_LEVEL" not in os.environ
assert not logging.getLogger().handlers
[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
for worker in "012":
    os.environ["OPTLEARN_WORKER"] = worker
    print(worker_device().name[-5:])
"""
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=environment
    )
    assert (done.stdout.split(), done.stderr) == (["CPU:0", "CPU:1", "CPU:0"], "")


def test_a_worker_claims_one_gpu_with_memory_growth_and_determinism(monkeypatch):
    calls = []
    monkeypatch.setenv("OPTLEARN_WORKER", "3")
    monkeypatch.setattr(tf.config, "set_visible_devices", lambda *given: calls.append(given))
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", lambda *g: calls.append(g))
    monkeypatch.setattr(tf.config.experimental, "enable_op_determinism", lambda: calls.append("on"))
    tensorflow_setup.claim_gpu([])
    tensorflow_setup.claim_gpu(["first", "second"])
    assert calls == ["on", ("second", "GPU"), ("second", True)]


def test_a_step_from_given_slopes_is_the_step_that_training_takes():
    slope = np.linspace(-0.02, 0.03, 10)
    plane = optlearn.from_function(
        lambda x: x @ slope, [(-1e4, 1e4)] * 10, gradient=lambda x: slope
    )
    trained, *stepped = (network(engine, CELLS[0]) for engine in (NativeNetwork, *ENGINES))
    for each in (trained, *stepped):
        each.weights *= 0.3  # so that no output meets a wall
    trained.train(objective(plane), Chunk(8, 4, 1e-4))
    for each in stepped:
        for _ in range(2):
            each.step(np.tile(0.1 * slope / np.linalg.norm(slope), (4, 1)), 1e-4)
        assert_close(each.moments[0], trained.moments[0])
        assert_close(each.weights, trained.weights)
