"""The calls that have been paid for. Runs are seeded, so resuming one is replaying its calls."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from optlearn.core.evaluations import Standing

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

    def write(self, calls: Sequence[Call]) -> list[Call]:
        """Returns once they are on disk, with any that other runs have made meanwhile."""
        return []

    def give_up(self) -> None:
        """The cause of the failures since the last success may be mended: none is to be reused."""

    def finish(self) -> None:
        """The run has ended."""

    def show(self, progress: Progress) -> None:
        pass
