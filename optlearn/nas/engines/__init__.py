"""Engines run a plan. Each is loaded when a run first needs it."""

import ctypes
import sys
from functools import cache
from typing import Literal

from optlearn.core import clock
from optlearn.nas.engines.network import PointNetwork

EngineName = Literal["auto", "tensorflow", "native"]
Precision = Literal["float32", "float64"]


@clock.stopped()
def choose_engine(name: EngineName) -> type[PointNetwork]:
    """The engine's class of network. Call it in the worker: `auto` looks for a GPU."""
    if name == "tensorflow" or (name == "auto" and _gpu_is_visible()):
        from optlearn.nas.engines.tensorflow_network import TensorFlowNetwork

        return TensorFlowNetwork
    from optlearn.nas.engines.native import NativeNetwork

    return NativeNetwork


@cache
def _gpu_is_visible() -> bool:
    if not _has_nvidia_driver():
        return False  # without the seconds and the memory that loading TensorFlow takes
    from optlearn.nas.engines.tensorflow_setup import worker_device

    return worker_device().device_type == "GPU"


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
