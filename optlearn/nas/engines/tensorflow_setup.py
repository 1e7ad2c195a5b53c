"""TensorFlow, imported quietly, with this worker's GPU set up. Take `tf` from here."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from optlearn.base import clock
from optlearn.nas.engines.network import require_tensorflow

Tensor = Any

_STDERR = 2
_LOG_LEVEL = "TF_CPP_MIN_LOG_LEVEL"


@contextmanager
def _silenced() -> Iterator[None]:
    """TensorFlow's C++ writes notices as it loads, and then reads its log level, once."""
    is_set = _LOG_LEVEL in os.environ
    os.environ.setdefault(_LOG_LEVEL, "3")
    sys.stderr.flush()
    terminal = os.dup(_STDERR)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), _STDERR)
        yield
    finally:
        os.dup2(terminal, _STDERR)
        os.close(terminal)
        if not is_set:  # the caller's child processes should not inherit ours
            del os.environ[_LOG_LEVEL]


require_tensorflow()
with clock.stopped(), _silenced():
    import tensorflow as tf

    _GPUS = tf.config.list_physical_devices("GPU")

__all__ = ["Tensor", "claim_gpu", "tf", "worker_device"]


def _worker() -> int:
    return int(os.environ.get("OPTLEARN_WORKER", "0"))


def claim_gpu(gpus: list[object]) -> None:
    """Show this worker one of the GPUs, and let its memory grow so that workers can share it."""
    if gpus:
        # Or sums run in any order and XLA picks kernels by timing them, so no run would repeat.
        tf.config.experimental.enable_op_determinism()
        gpu = gpus[_worker() % len(gpus)]
        with suppress(RuntimeError):  # the caller's own program has already started TensorFlow
            tf.config.set_visible_devices(gpu, "GPU")
            tf.config.experimental.set_memory_growth(gpu, True)


def worker_device() -> "tf.config.LogicalDevice":
    """Workers take the logical GPUs in turn, or the logical CPUs where there are none."""
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return devices[_worker() % len(devices)]


claim_gpu(tf.config.get_visible_devices("GPU") if _GPUS else [])
# TensorFloat-32 keeps three digits of a point.
tf.config.experimental.enable_tensor_float_32_execution(False)
