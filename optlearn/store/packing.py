"""Arrays and artifacts as the bytes that the store keeps. Nothing is pickled."""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from optlearn.base.arrays import Array

_JSON_PART = "_json"


def to_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=lambda number: number.tolist())


def pack_array(array: Array) -> bytes:
    return np.asarray(array, dtype="<f8").tobytes()


def unpack_array(content: bytes) -> Array:
    return np.frombuffer(content, dtype="<f8").copy()


def pack_artifacts(artifacts: Mapping[str, Any]) -> bytes | None:
    """An .npz file of the arrays, with all other values in one JSON text."""
    if not artifacts:
        return None
    parts: dict[str, Any] = {k: v for k, v in artifacts.items() if isinstance(v, np.ndarray)}
    text = to_json({name: value for name, value in artifacts.items() if name not in parts})
    parts[_JSON_PART] = np.frombuffer(text.encode(), dtype=np.uint8)
    file = io.BytesIO()
    np.savez_compressed(file, **parts)
    return file.getvalue()


def unpack_artifacts(content: bytes | None) -> dict[str, Any]:
    if content is None:
        return {}
    with np.load(io.BytesIO(content), allow_pickle=False) as file:
        arrays = dict(file)
    return json.loads(arrays.pop(_JSON_PART).tobytes()) | arrays
