"""When a run ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from optlearn.base.errors import InputError
from optlearn.base.settings import Count, NonNegative, Positive


@dataclass(frozen=True)
class Stop:
    """The limits of a run. The first one reached ends it and is recorded as the reason."""

    budget: Count | None = None
    budget_per_dim: Count | None = None
    gap: NonNegative | None = None
    target: float | None = None  # a value that is good enough, in the user's sign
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

    @property
    def has_budget(self) -> bool:
        return bool(self.budget or self.budget_per_dim)

    @property
    def is_sure_to_end(self) -> bool:
        return self.has_budget or bool(self.iterations or self.seconds)

    def capped_by(self, default: "Stop") -> "Stop":
        """No limits mean the default's. Limits that may never be reached get its cap added."""
        if replace(self, kill_after=None) == Stop():
            return replace(default, kill_after=self.kill_after)
        caps = () if self.is_sure_to_end else ("budget", "budget_per_dim", "iterations")
        return replace(self, **{cap: getattr(default, cap) for cap in caps})

    @property
    def counts_iterations(self) -> bool:
        return bool(self.iterations or self.patience)

    def reason_after(self, iterations: int, idle: int, gradient_norm: float) -> str | None:
        """The rules that act after an iteration. `idle` of them have passed since the last gain.

        The others act after an evaluation: see `Objective._record`.
        """
        if self.gradient_norm is not None and gradient_norm < self.gradient_norm:
            return "gradient_norm"
        if self.iterations and iterations >= self.iterations:
            return "iterations"
        return "patience" if self.patience and idle >= self.patience else None


BUDGET_STOP = Stop(budget_per_dim=10_000)


class EndOfRun(BaseException):
    """Raised by an objective at a limit. `except Exception` in a plug-in does not catch it."""

    def __init__(self, reason: str, account: object) -> None:
        super().__init__(reason)
        self.reason, self.account = reason, account


@contextmanager
def ending_only(account: object) -> Iterator[None]:
    """A limit of this account ends the block, and not the run."""
    try:
        yield
    except EndOfRun as end:
        if end.account is not account:
            raise
