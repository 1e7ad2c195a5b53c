"""A fitted model as an .npz file: arrays of numbers, and one JSON text. Nothing is pickled.

Every later release must read the files that an earlier one wrote. A change that an earlier
release would misread needs a new `FORMAT`.
"""

import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from optlearn.base.arrays import Array
from optlearn.base.errors import MAX_STATE_BYTES, InputError, naming
from optlearn.base.files import replacing
from optlearn.core.registry import MODELS
from optlearn.learning.datasets.preparation import Preparation, Scaling
from optlearn.learning.datasets.schema import Schema
from optlearn.learning.fitted_model import FittedModel
from optlearn.learning.models.kinds import FEWEST_ROWS_IN_A_MEAN
from optlearn.learning.models.network import Perceptron, TrainedWeights
from optlearn.learning.models.plugin import FittedPlugin, SizedPlugin
from optlearn.learning.models.rbf import RadialNetwork
from optlearn.learning.models.tree import Tree

FORMAT = 2  # format 1 does not say how the table was written

_DESCRIPTION = "optlearn_model"
_TREE_ARRAYS = ("attribute", "threshold", "left", "mean")
_PROBE_ROWS = 4
_PROBE_TOLERANCE = 1e-6  # another processor rounds in another way

Function = Callable[[Array], Array]
Arrays = dict[str, np.ndarray]


def save_model(model: FittedModel, path: Path, with_rows: bool = False) -> None:
    if not with_rows and (cause := _why_it_holds_rows(model.function)):
        raise InputError(
            f"the file of {model.origin['label']} would hold training rows, as {cause}. To save "
            "it with them, give --with-rows. Or choose another with --model"
        )
    structure, arrays = _taken_apart(model.function)
    description = {
        "format": FORMAT,
        "schema": asdict(model.schema),
        "structure": structure,
        "origin": model.origin,
    }
    preparation = model.preparation
    parts: dict[str, Any] = {
        _DESCRIPTION: np.frombuffer(json.dumps(description).encode(), dtype=np.uint8),
        "fills": preparation.fills,
        "input_scaling": np.array([preparation.inputs.centre, preparation.inputs.width]),
        "target_scaling": np.array([preparation.targets.centre, preparation.targets.width]),
        "probe": _probe(model),
        **arrays,
    }
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **parts)


def load_model(path: Path) -> FittedModel:
    with naming(path):
        try:
            arrays = _read_arrays(path)
            model = _assembled(json.loads(arrays[_DESCRIPTION].tobytes()), arrays)
            probe, saved = _probe(model), arrays["probe"]
        except InputError:
            raise
        except Exception as error:  # zipfile, numpy and pydantic raise a dozen kinds
            cause = f"{type(error).__name__}: {str(error)[:200]}"
            raise InputError(f"it is damaged, or does not fit its plug-in ({cause})") from None
        tolerance = _PROBE_TOLERANCE
        if probe.shape != saved.shape or not np.allclose(probe, saved, tolerance, tolerance, True):
            raise InputError(
                "it no longer predicts what it did when it was saved. If its model is a plug-in, "
                "that has changed or draws unseeded random numbers: fit it again"
            )
    return model


def is_model_file(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return f"{_DESCRIPTION}.npy" in archive.namelist()
    except zipfile.BadZipFile:
        return False


def _why_it_holds_rows(function: Function) -> str | None:
    match function:
        case FittedPlugin():
            return "a plug-in with `fit` is fitted anew on loading"
        case Tree(holds_rows=True):
            return f"a leaf has fewer than {FEWEST_ROWS_IN_A_MEAN} of them (see 'min_leaf')"
        case TrainedWeights(sized=RadialNetwork(holds_rows=True)):
            return f"a centre has fewer than {FEWEST_ROWS_IN_A_MEAN} of them (see 'min_cluster')"
    return None


def _probe(model: FittedModel) -> Array:
    """The outputs for some fixed rows, which show whether a loaded model is the one saved."""
    inputs = np.linspace(-1, 1, _PROBE_ROWS * len(model.preparation.fills))
    with np.errstate(all="ignore"):
        return np.asarray(model.function(inputs.reshape(-1, _PROBE_ROWS).T.copy()), dtype=float)


def _read_arrays(path: Path) -> Arrays:
    try:
        if not is_model_file(path):
            raise InputError("it is not a model that `optlearn fit` saved, or is cut short")
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 2 * MAX_STATE_BYTES:
                raise InputError(f"it holds more than the limit of {MAX_STATE_BYTES // 2**29} GB")
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    with np.load(path, allow_pickle=False) as file:
        return dict(file)


def _assembled(description: Mapping[str, Any], arrays: Arrays) -> FittedModel:
    if description["format"] > FORMAT:
        raise InputError(
            f"it has format {description['format']}, and this release reads up to {FORMAT}: "
            "upgrade optlearn"
        )
    schema = TypeAdapter(Schema).validate_python(description["schema"])
    origin = description["origin"]
    scalings = (Scaling(*arrays[name]) for name in ("input_scaling", "target_scaling"))
    preparation = Preparation(arrays["fills"], *scalings)
    sizes = len(preparation.fills), len(preparation.targets.centre)
    if sizes != (schema.spans[-1].stop, len(schema.classes) or sizes[1]):
        raise ValueError("its columns do not match its arrays")
    function = _put_together(description["structure"], arrays, origin["model"], *sizes)
    return FittedModel(schema, preparation, function, origin)


def _taken_apart(function: Function) -> tuple[dict[str, Any], Arrays]:
    if isinstance(function, Tree):
        return {"kind": "tree"}, {name: getattr(function, name) for name in _TREE_ARRAYS}
    if isinstance(function, FittedPlugin):
        rows = {"inputs": function.inputs, "targets": function.targets}
        return {"kind": "fitting plug-in", "seed": function.seed}, rows
    assert isinstance(function, TrainedWeights)
    sized, arrays = function.sized, {"weights": function.point}
    structure: dict[str, Any] = {"kind": "weighted plug-in", "output": function.output}
    if isinstance(sized, RadialNetwork):
        structure |= {"kind": "rbf", "variance": float(sized.variance)}
        arrays["centres"] = sized.centres
        if sized.mixing is not None:
            arrays["mixing"] = sized.mixing
    elif isinstance(sized, Perceptron):
        structure |= {"kind": "perceptron", "sizes": sized.sizes, "transfer": sized.transfer}
    return structure, arrays


def _put_together(
    structure: Mapping[str, Any],
    arrays: Arrays,
    model: Mapping[str, Any],
    attributes: int,
    outputs: int,
) -> Function:
    sized: Perceptron | SizedPlugin
    match structure["kind"]:
        case "tree":
            attribute, threshold, left, mean = (arrays[name] for name in _TREE_ARRAYS)
            return Tree(attribute, threshold, left, mean)
        case "fitting plug-in":
            rows = arrays["inputs"], arrays["targets"]
            return FittedPlugin(_plugin(model), *rows, structure["seed"])
        case "weighted plug-in":
            sized = SizedPlugin(_plugin(model), attributes, outputs)
        case "rbf":
            variance, mixing = structure["variance"], arrays.get("mixing")
            sized = RadialNetwork(arrays["centres"], variance, outputs, mixing)
        case "perceptron":
            sized = Perceptron(structure["sizes"], structure["transfer"])
        case kind:
            raise InputError(f"this release knows no model of the kind '{kind}': upgrade optlearn")
    return TrainedWeights(sized, arrays["weights"].reshape(sized.dim), structure["output"])


def _plugin(model: Mapping[str, Any]) -> Any:
    """The file only names the code. It is for the user to load it."""
    settings = dict(model)
    name = settings.pop("name")
    if name not in MODELS.users_names():
        raise InputError(
            f"its model '{name}' is a plug-in: give that file with --plugin, or in Python import "
            "it first"
        )
    return MODELS.create(name, **settings)
