"""A finished run of another experiment, as a transfer method receives it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from optlearn.base.arrays import Array
from optlearn.base.settings import Spec


@dataclass(frozen=True)
class SourceRun:
    problem: Spec
    run: int
    best: float
    cost: float
    point: Array
    artifacts: Mapping[str, Any]
