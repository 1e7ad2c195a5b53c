"""The best network of each architecture search on each problem, as a Keras model."""

import io
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import optlearn.problems  # noqa: F401 - it offers the problem of an old run
from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.safe_text import file_stem
from optlearn.core.evaluations import ranking
from optlearn.core.registry import PROBLEMS
from optlearn.nas.plan import SIDE, stored_plan
from optlearn.nas.sampling import weighted_inputs
from optlearn.nas.training import OutputMap, draw_inputs
from optlearn.report.analysis.candidates import searches
from optlearn.report.output import Output
from optlearn.store.results import Results
from optlearn.store.results.facts import ProblemFacts

_INPUTS = 100


def write(results: Results, output: Output) -> None:
    runs = searches(results.with_notes().query("status == 'ok'"))
    rows: list[list[Any]] = []
    for (problem, optimizer), own in runs.groupby(["problem", "optimizer"], sort=False):
        values = results.sign(problem) * own["best"].to_numpy()
        run = own.index[ranking(values, own["violation"].fillna(0).to_numpy())[0]]
        if "weights" in (found := results.artifacts(run)):
            stem = f"{len(rows) + 1}_{file_stem(problem)}_{file_stem(optimizer)}"
            for suffix, content in _network_files(results.problems[problem], found).items():
                output.bytes(stem + suffix, content)
            figures = results.runs.loc[run, ["run", "best"]]
            rows.append([f"{stem}.keras", problem, optimizer, *figures, found["architecture"]])
    if not rows:
        raise InputError(f"{results.name} has no networks: only the optimizer nas leaves them")
    columns = ["file", "problem", "optimizer", "run", "best", "architecture"]
    output.csv("networks.csv", pd.DataFrame(rows, columns=columns))


def _network_files(facts: ProblemFacts, artifacts: dict[str, Any]) -> dict[str, bytes]:
    """By suffix: the model, and some inputs with the points that our engine gives for them."""
    from optlearn.nas.engines.native import NativeNetwork
    from optlearn.nas.keras_model import keras_model

    output_map = _output_map(facts, artifacts)
    plan, weights = stored_plan(artifacts, output_map.shape[1]), np.asarray(artifacts["weights"])
    with tempfile.TemporaryDirectory() as folder:
        keras_model(plan, weights, output_map).save(path := Path(folder, "model.keras"))
        model = path.read_bytes()
    inputs = draw_inputs(int(artifacts["input_seed"]), _INPUTS)
    extras: dict[str, Any] = {}
    if "waves" in artifacts:
        waves = np.asarray(artifacts["waves"])
        weightings, inputs = weighted_inputs(waves, _INPUTS, np.random.default_rng(0))
        extras = {"weightings": weightings, "waves": waves}
    network = NativeNetwork(plan, weights, inputs, weights.dtype.name)
    centre, scale, low, high = output_map
    points = OutputMap(centre, scale, low, high, 0.0).points(network.outputs(inputs))
    arrays = io.BytesIO()
    np.savez(arrays, inputs=network.inputs.reshape(-1, SIDE, SIDE, 1), points=points, **extras)
    return {".keras": model, ".npz": arrays.getvalue()}


def _output_map(facts: ProblemFacts, artifacts: dict[str, Any]) -> Array:
    """Runs of revision 1 do not store it, so their problem is built again."""
    if "output_map" in artifacts:
        return np.asarray(artifacts["output_map"])
    if facts.name not in PROBLEMS.built_in or facts.plugin:
        raise InputError("these runs are too old to hold their problem's box: run the search again")
    problem = PROBLEMS.built_in.create(facts.name, **facts.settings)
    return np.array(OutputMap.onto(problem.space)[:4])
