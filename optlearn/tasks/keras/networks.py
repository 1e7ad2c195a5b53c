"""A stored search's best network, as files that plain Keras reads."""

import io
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.core.registry import PROBLEMS
from optlearn.nas.plan import SIDE, stored_plan
from optlearn.nas.training import OutputMap, draw_inputs
from optlearn.store.results.facts import ProblemFacts

_INPUTS = 100


def network_files(facts: ProblemFacts, artifacts: Mapping[str, Any]) -> dict[str, bytes]:
    """By suffix: the model, and some inputs with the points that our engine gives for them."""
    from optlearn.nas.engines.native import NativeNetwork
    from optlearn.nas.keras_model import keras_model

    output_map = _output_map(facts, artifacts)
    plan, weights = stored_plan(artifacts, output_map.shape[1]), np.asarray(artifacts["weights"])
    with tempfile.TemporaryDirectory() as folder:
        keras_model(plan, weights, output_map).save(path := Path(folder, "model.keras"))
        model = path.read_bytes()
    inputs = draw_inputs(int(artifacts["input_seed"]), _INPUTS)
    network = NativeNetwork(plan, weights, inputs, weights.dtype.name)
    centre, scale, low, high = output_map
    points = OutputMap(centre, scale, low, high, 0.0).points(network.outputs(inputs))
    arrays = io.BytesIO()
    np.savez(arrays, inputs=network.inputs.reshape(-1, SIDE, SIDE, 1), points=points)
    return {".keras": model, ".npz": arrays.getvalue()}


def _output_map(facts: ProblemFacts, artifacts: Mapping[str, Any]) -> Array:
    """Runs of revision 1 do not store it, so their problem is built again."""
    if "output_map" in artifacts:
        return np.asarray(artifacts["output_map"])
    if facts.name not in PROBLEMS.built_in or facts.plugin:
        raise InputError("these runs are too old to hold their problem's box: run the search again")
    problem = PROBLEMS.built_in.create(facts.name, **facts.settings)
    return np.array(OutputMap.onto(problem.space)[:4])
