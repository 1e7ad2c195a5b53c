"""Engines run a plan. Each is loaded when a run first needs it."""

import ctypes
import sys
import time
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from optlearn.base import clock
from optlearn.base.shared_choices import Choice, settled
from optlearn.core.objective import Objective
from optlearn.core.shortcuts import Shortcuts
from optlearn.nas.engines.network import Chunk, PointNetwork, has_tensorflow
from optlearn.nas.plan import build_plan
from optlearn.nas.space import SearchSpace
from optlearn.nas.training import RATE, draw_inputs

EngineName = Literal["auto", "tensorflow", "native"]
Precision = Literal["float32", "float64"]

_TIMED_ROWS = 256  # for each network and batch size


class Workload(NamedTuple):
    """What a search will ask of its engine."""

    space: SearchSpace
    round_size: int
    channels: int
    dtype: str


@clock.stopped()
def choose_engine(
    name: EngineName, objective: Objective, workload: Workload | None = None
) -> type[PointNetwork]:
    """The engine's class of network. Call it in the worker: `auto` looks for a GPU.

    Without a workload, the work is too short to repay a compilation, and `auto` is native.
    """
    # A call to the host would undo a GPU's gain.
    has_form = type(objective.shortcuts).tensorflow_form is not Shortcuts.tensorflow_form
    if name != "auto" or not (workload and has_form and (free := objective.off_the_account())):
        return _load(name)
    return _load(settled("engine", lambda: _faster_engine(free, workload)))


def _faster_engine(free: Objective, workload: Workload) -> Choice:
    if not _gpu_is_visible():
        return Choice("engine", "native")
    times = {each: seconds_for(_load(each), free, workload) for each in ("native", "tensorflow")}
    faster, slower = sorted(times, key=times.__getitem__)
    ratio = times[slower] / times[faster]
    reason = f"timed with a GPU visible, it was {ratio:.1f} times as fast as '{slower}'"
    return Choice("engine", faster, reason)


def seconds_for(engine: type[PointNetwork], unlimited: Objective, workload: Workload) -> float:
    """The wall time of a few chunks for one round, once compiled. No run pays for them."""
    rng, inputs = np.random.default_rng(0), draw_inputs(0).astype(workload.dtype)
    cells = [workload.space.sample(rng) for _ in range(workload.round_size)]
    plans = [build_plan(cell.graph, unlimited.dim, workload.channels) for cell in cells]
    networks = [engine(plan, plan.draw_weights(rng), inputs, workload.dtype) for plan in plans]

    def timed() -> float:
        began = time.perf_counter()
        for size in workload.space.batch_sizes:
            chunk = Chunk(max(size, _TIMED_ROWS), size, RATE)
            engine.train_together(unlimited, networks, [chunk] * len(networks))
        return time.perf_counter() - began

    return min(timed() for _ in range(3))


def _load(name: str) -> type[PointNetwork]:
    if name == "tensorflow":
        from optlearn.nas.engines.tensorflow_network import TensorFlowNetwork

        return TensorFlowNetwork
    from optlearn.nas.engines.native import NativeNetwork

    return NativeNetwork


@cache
def _gpu_is_visible() -> bool:
    if not (_has_nvidia_driver() and has_tensorflow()):
        return False  # without the seconds and the memory that loading TensorFlow takes
    from optlearn.nas.engines.tensorflow_setup import worker_device

    return worker_device().device_type == "GPU"


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
