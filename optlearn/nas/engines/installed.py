"""Whether TensorFlow is installed, as it has no wheel for some systems. It is not loaded here."""

import importlib.util

from optlearn.base.errors import InputError


def has_tensorflow() -> bool:
    return importlib.util.find_spec("tensorflow") is not None


def require_tensorflow() -> None:
    if not has_tensorflow():
        raise InputError(
            "TensorFlow is not installed, and is needed for the engine 'tensorflow', the "
            "strategies rl and pnas, and the export to Keras: pip install tensorflow"
        )
