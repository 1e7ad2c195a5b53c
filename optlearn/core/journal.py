"""The calls that have been paid for. Runs are seeded, so resuming one is replaying its calls."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.core.evaluations import Standing
from optlearn.core.space import Space
from optlearn.core.variables import Variables

Design = Mapping[str, Any]
Status = Literal["ok", "failed", "timeout"]


class Call(NamedTuple):
    number: int  # its place among the evaluations of the run that made it, from 1
    design: str  # JSON, so that equal designs are equal texts
    status: Status
    outputs: dict[str, Any]
    seconds: float
    message: str  # why it failed
    value: float | None  # in the user's sign
    violation: float | None


class Progress(NamedTuple):
    evaluations: int
    failed: int
    standing: Standing  # of the best so far, whose value is minimised
    is_noisy: bool = False  # the best is then a lucky draw


class Journal:
    """Where one run keeps its calls. This one keeps nothing."""

    def read(self) -> list[Call]:
        """The calls that the run may use."""
        return []

    def known(self) -> Sequence[Call]:
        """After `read`: those to start from, unless the run has been given them."""
        return []

    def write(self, calls: Sequence[Call]) -> list[Call]:
        """Returns once they are on disk, with any that other runs have made meanwhile."""
        return []

    def give_up(self) -> None:
        """The cause of the failures since the last success may be mended: none is to be reused."""

    def finish(self) -> None:
        """The run has ended."""

    def show(self, progress: Progress) -> None:
        pass


def design_of(variables: Variables | None, x: Array) -> dict[str, Any]:
    x = x + 0.0  # -0.0 is the same design as 0.0
    if variables:
        return variables.written(x)
    return {f"x{index}": value for index, value in enumerate(x.tolist(), start=1)}


def point_of(space: Space, design: Design) -> Array | None:
    """None if the design, which may come from another space, does not lie in this one."""
    try:
        point = space.encode(design if space.variables else list(design.values()))
    except InputError:
        return None
    ours = design_of(space.variables, space.decode(point))
    if ours.keys() != design.keys():
        return None

    def is_same(name: str) -> bool:
        """A range holds 5 as 5.0, and a logarithm may cost a last digit. A choice is exact."""
        is_number = type(design[name]) in (int, float)
        if is_number and not (space.variables and space.variables.by_name[name].choices):
            return math.isclose(design[name], ours[name], rel_tol=1e-14)
        return repr(design[name]) == repr(ours[name])

    return point if all(map(is_same, ours)) else None
