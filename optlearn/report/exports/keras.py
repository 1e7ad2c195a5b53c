"""The best network of each architecture search on each problem, as a Keras model."""

import io
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError
from optlearn.core.registry import PROBLEMS
from optlearn.core.safe_text import file_stem
from optlearn.nas.plan import SIDE
from optlearn.nas.stored import stored_plan
from optlearn.nas.training import OutputMap, draw_inputs
from optlearn.report.candidates import searches
from optlearn.report.output import Output
from optlearn.runner.results import Results

_INPUTS = 100


def write(results: Results, output: Output) -> None:
    runs = searches(results.runs[results.runs["status"] == "ok"])
    values = runs["best"] * runs["problem"].map(results.sign)
    best = values.groupby([runs["problem"], runs["optimizer"]], sort=False).idxmin()
    rows: list[list[Any]] = []
    for (problem, optimizer), run in best.items():
        if "weights" in (found := results.artifacts(run)):
            stem = f"{len(rows) + 1}_{file_stem(problem)}_{file_stem(optimizer)}"
            _write_network(found, _output_map(results.problems[problem], found), stem, output)
            figures = results.runs.loc[run, ["run", "best"]]
            rows.append([f"{stem}.keras", problem, optimizer, *figures, found["architecture"]])
    if not rows:
        raise InputError(f"{results.name} has no networks: only the optimizer nas leaves them")
    columns = ["file", "problem", "optimizer", "run", "best", "architecture"]
    output.csv("networks.csv", pd.DataFrame(rows, columns=columns))


def _write_network(found: dict[str, Any], output_map: Array, stem: str, output: Output) -> None:
    """The model, and beside it some inputs with the points that our engine gives for them."""
    from optlearn.nas.engines.native import NativeNetwork
    from optlearn.nas.keras_model import keras_model

    plan, weights = stored_plan(found, output_map.shape[1]), np.asarray(found["weights"])
    with tempfile.TemporaryDirectory() as folder:
        keras_model(plan, weights, output_map).save(path := Path(folder, "model.keras"))
        output.bytes(f"{stem}.keras", path.read_bytes())
    inputs = draw_inputs(int(found["input_seed"]), _INPUTS)
    network = NativeNetwork(plan, weights, inputs, weights.dtype.name)
    centre, scale, low, high = output_map
    points = OutputMap(centre, scale, low, high, 0.0).points(network.outputs(inputs))
    np.savez(
        arrays := io.BytesIO(), inputs=network.inputs.reshape(-1, SIDE, SIDE, 1), points=points
    )
    output.bytes(f"{stem}.npz", arrays.getvalue())


def _output_map(facts: dict[str, Any], found: dict[str, Any]) -> Array:
    """Runs of revision 1 do not store it, so their problem is built again."""
    if "output_map" in found:
        return np.asarray(found["output_map"])
    import optlearn.problems  # noqa: F401 - it offers them

    if facts.get("name") not in PROBLEMS.built_in or facts.get("plugin"):
        raise InputError("these runs are too old to hold their problem's box: run the search again")
    return np.array(OutputMap.of(PROBLEMS.built_in.create(facts["name"], **facts["settings"]))[:4])
