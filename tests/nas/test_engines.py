"""The native engine is held to the TensorFlow engine, and that to Keras's own layers."""

import os
import subprocess
import sys

import numpy as np
import pytest

import optlearn
from optlearn.core.objective import Objective
from optlearn.core.stop import Stop
from optlearn.nas import engines
from optlearn.nas.engines import tensorflow_network, tensorflow_setup
from optlearn.nas.engines.native import NativeNetwork
from optlearn.nas.engines.tensorflow_network import TensorFlowNetwork
from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.notation import parse
from optlearn.nas.plan import build_plan
from optlearn.nas.training import draw_inputs

INPUTS = draw_inputs(0)[:50]
RASTRIGIN = optlearn.problem("cec17", function=5, dim=10)
# Between them: every operation of both spaces, sums, concatenation and a skip to the output.
GENOTYPES = [
    "conv conv conv",
    "conv max avg / 0-1 0-2 1-2 1-3 2-6 3-6 0-6",
    "sep3(0)+max(1) sep5(2)+avg(0) sep7(1)+id(2)",
    "1x7_7x1(0)+dil3(1) id(2)+dil3(2)",
]


def network(engine, genotype, dim=10, dtype="float64", cells=1):
    plan = build_plan(parse(genotype).graph, dim, cells)
    rng = np.random.default_rng(1)
    weights = plan.draw_weights(rng) + rng.normal(0, 0.01, plan.size)  # biases too
    return engine(plan, weights, INPUTS, dtype)


def objective(problem=RASTRIGIN, budget=1000):
    return Objective(problem, Stop(budget=budget), np.zeros(problem.dim), gradient_cost=0)


def assert_close(ours, theirs, tolerance=1e-8):
    np.testing.assert_allclose(ours, theirs, atol=tolerance * np.abs(theirs).max(), rtol=0)


def assert_same_training(ours, theirs, problem, schedule):
    objectives = objective(problem), objective(problem)
    for rows, batch_size in schedule:
        values = ours.train(objectives[0], rows, batch_size, 1e-3)
        assert_close(values, theirs.train(objectives[1], rows, batch_size, 1e-3))
        assert_close(ours.moments[0], theirs.moments[0])  # after one step, a tenth of the gradient
        assert_close(ours.weights, theirs.weights)
    assert objectives[0].cost == objectives[1].cost == sum(rows for rows, _ in schedule)
    assert_close(objectives[0].best_point, objectives[1].best_point)


@pytest.mark.parametrize("cells", [1, 2])
@pytest.mark.parametrize("genotype", GENOTYPES)
def test_engines_agree_on_outputs_gradients_and_steps(genotype, cells):
    ours, theirs = (network(e, genotype, cells=cells) for e in (NativeNetwork, TensorFlowNetwork))
    assert_close(ours.outputs(INPUTS), theirs.outputs(INPUTS))
    # The last of these wraps around the inputs and ends in a short batch.
    assert_same_training(ours, theirs, RASTRIGIN, [(8, 8), (3, 1), (70, 32)])
    assert theirs._loop.function.experimental_get_tracing_count() == 1


@pytest.mark.parametrize("genotype", GENOTYPES)
def test_single_precision_follows_double(genotype):
    single, double = (network(NativeNetwork, genotype, dtype=d) for d in ("float32", "float64"))
    assert_close(single.outputs(INPUTS), double.outputs(INPUTS), 1e-5)
    for each in single, double:
        each.train(objective(), 8, 8, 1e-3)
    assert_close(single.moments[0], double.moments[0], 1e-2)


def test_a_plan_computes_what_keras_layers_do():
    ours, layers = network(NativeNetwork, "conv max avg"), tf.keras.layers
    same = {"padding": "same", "dtype": "float64"}
    model = tf.keras.Sequential(
        [
            layers.Input((8, 8, 1), dtype="float64"),
            layers.Conv2D(4, 3, **same),
            layers.Conv2D(4, 3, **same),
            layers.MaxPool2D(3, 1, **same),
            layers.AveragePooling2D(3, 1, **same),
        ]
    )
    for layer, planned in zip(model.layers[:2], ours.plan.layers, strict=False):
        kernel = ours.weights[planned.kernel].reshape(planned.shape)
        layer.set_weights([kernel, ours.weights[planned.bias]])
    images = model(INPUTS.reshape(-1, 8, 8, 1)).numpy()
    assert_close(ours.features(INPUTS), images.transpose(0, 3, 1, 2).reshape(len(INPUTS), -1), 1e-6)


@pytest.mark.parametrize(
    "problem",
    [
        optlearn.from_function(lambda x: x @ x, [(1, 3)] * 4, gradient=lambda x: 2 * x),
        optlearn.problem("protein", sequence="ABBABA"),
    ],
    ids=["python", "protein"],
)
def test_engines_agree_on_other_kinds_of_problem(problem):
    pair = (network(e, "conv", problem.dim) for e in (NativeNetwork, TensorFlowNetwork))
    assert_same_training(*pair, problem, [(4, 4), (2, 1)])


@pytest.mark.parametrize("engine", [NativeNetwork, TensorFlowNetwork])
def test_an_error_in_a_python_function_comes_out_as_itself(engine):
    problem = optlearn.from_function(lambda x: 1 // 0, [(0, 1)] * 2, gradient=lambda x: x)
    with pytest.raises(ZeroDivisionError):
        network(engine, "conv", 2).train(objective(problem), 8, 4, 1e-3)


@pytest.mark.parametrize("genotype", GENOTYPES[1:])
def test_the_step_compiles_under_xla_and_never_calls_the_host(genotype, monkeypatch):
    monkeypatch.setattr(tensorflow_network, "uses_xla", lambda: True)
    ours, theirs = (network(e, genotype) for e in (NativeNetwork, TensorFlowNetwork))
    assert_same_training(ours, theirs, RASTRIGIN, [(16, 8)])
    graph = theirs._loop.function.get_concrete_function()
    assert graph.function_def.attr["_XlaMustCompile"].b
    assert "PyFunc" not in str(graph.graph.as_graph_def())


def test_loading_is_quiet_leaves_logging_alone_and_workers_take_devices_in_turn():
    script = """
import logging, os, runpy, sys
os.environ.pop("TF_CPP_MIN_LOG_LEVEL", None)
logging.getLogger("tensorflow").setLevel(logging.INFO)
from optlearn.nas.engines.tensorflow_setup import tf, worker_device
assert tf.get_logger().level != logging.ERROR and "TF_CPP_MIN_LOG_LEVEL" not in os.environ
assert not logging.getLogger().handlers
[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
globals().update(runpy.run_path(sys.argv[1]))
for worker in "012":
    os.environ["OPTLEARN_WORKER"] = worker
    trained = network(TensorFlowNetwork, "conv")
    trained.train(objective(), 2, 2, 1e-3)
    print(trained._inputs_on_device.device[-5:])
"""
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [sys.executable, "-c", script, __file__], capture_output=True, text=True, env=environment
    )
    assert (done.stdout.split(), done.stderr) == (["CPU:0", "CPU:1", "CPU:0"], "")


def test_a_worker_claims_one_gpu_with_memory_growth(monkeypatch):
    calls = []
    monkeypatch.setenv("OPTLEARN_WORKER", "3")
    monkeypatch.setattr(tf.config, "set_visible_devices", lambda *given: calls.append(given))
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", lambda *g: calls.append(g))
    tensorflow_setup.claim_gpu(["first", "second"])
    assert calls == [("second", "GPU"), ("second", True)]


@pytest.mark.parametrize(("visible", "engine"), [(True, "tensorflow"), (False, "native")])
def test_auto_takes_tensorflow_only_with_a_gpu(visible, engine, monkeypatch):
    monkeypatch.setattr(engines, "_gpu_is_visible", lambda: visible)
    assert engines.choose_engine("auto").engine == engine
