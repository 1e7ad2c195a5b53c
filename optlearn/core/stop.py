"""When a run ends."""

from dataclasses import dataclass, replace

from optlearn.base.errors import InputError
from optlearn.base.settings import Count, NonNegative, Positive


@dataclass(frozen=True)
class Stop:
    """The limits of a run. The first one reached ends it and is recorded as the reason."""

    budget: Count | None = None
    budget_per_dim: Count | None = None
    gap: NonNegative | None = None
    seconds: Positive | None = None
    iterations: Count | None = None
    patience: Count | None = None
    gradient_norm: NonNegative | None = None
    kill_after: Positive | None = None  # seconds. The runner enforces it; no result depends on it

    def __post_init__(self) -> None:
        if self.budget and self.budget_per_dim:
            raise InputError("give 'budget' or 'budget_per_dim', not both")

    def budget_at(self, dim: int) -> int | None:
        return self.budget_per_dim * dim if self.budget_per_dim else self.budget


BUDGET_STOP = Stop(budget_per_dim=10_000)


def with_hard_limit(stop: Stop, default: Stop = BUDGET_STOP) -> Stop:
    """No limits mean the default's. Limits that may never be reached get its cap added."""
    if replace(stop, kill_after=None) == Stop():
        return replace(default, kill_after=stop.kill_after)
    if stop.budget or stop.budget_per_dim or stop.iterations or stop.seconds:
        return stop
    caps = ("budget", "budget_per_dim", "iterations")
    return replace(stop, **{cap: getattr(default, cap) for cap in caps})


class EndOfRun(BaseException):
    """Raised by an objective at a limit. `except Exception` in a plug-in does not catch it."""

    def __init__(self, reason: str, objective: object) -> None:
        super().__init__(reason)
        self.reason = reason
        self.objective = objective
