"""An experiment's progress, on standard error."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from optlearn.runner.supervisor import CallCount, Watcher

if TYPE_CHECKING:
    from tqdm import tqdm

_MAX_FAILURES_SHOWN = 20
_LOG_SECONDS = 30  # between updates, when nobody is watching a terminal


class ProgressBar(Watcher):
    """It counts runs, or evaluations where a problem is costly."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None
        self._messages: set[str] = set()
        self._has_compiled = False
        self._runs = self._due = 0
        self._calls: CallCount | None = None

    def notice(self, text: str) -> None:
        if self._bar is None:
            print(text, file=sys.stderr)
        else:
            self._bar.write(text, file=sys.stderr)

    def compiling(self) -> None:
        if not self._has_compiled:
            self.notice("Compiling for this machine. It is done once, and counts in no run's time.")
            import_module("optlearn.report.build")  # now, while this process only waits
            import_module("optlearn.report.figures.gallery")
        self._has_compiled = True

    def started(self, name: str, planned: int, due: int, calls: CallCount | None = None) -> None:
        self.close()
        if not due:
            self.notice(f"{name}: nothing to run, as all {planned:,} runs are stored.")
            return
        if due < planned:
            self.notice(f"{name}: {planned - due:,} of {planned:,} runs are stored; {due:,} to go.")
        from tqdm import tqdm

        self._runs, self._due, self._calls = 0, due, calls
        self._bar = tqdm(
            desc=name,
            total=calls.planned if calls else due,
            unit="eval" if calls else "run",
            smoothing=0.05,
            dynamic_ncols=sys.stderr.isatty(),
            mininterval=0.2 if sys.stderr.isatty() else _LOG_SECONDS,
            maxinterval=2 * _LOG_SECONDS,
            miniters=0,
        )

    def advanced(self, runs: int) -> None:
        assert self._bar is not None
        self._runs += runs
        if not (calls := self._calls):
            self._bar.update(runs)
            return
        parts = [f"{calls.failed:,} failed"] if calls.failed else []
        if calls.best is not None:
            best = f"best {calls.best:.6g}"
            parts.insert(0, f"infeasible by {calls.violation:.3g}" if calls.violation else best)
        if self._due > 1:
            parts.append(f"{self._runs:,}/{self._due:,} runs")
        self._bar.total = calls.planned
        self._bar.set_postfix_str(", ".join(parts), refresh=False)
        self._bar.update(calls.done - self._bar.n)

    def failed(self, run: str, message: str) -> None:
        """Each message once: a broken optimizer fails in the same way on every run."""
        if message not in self._messages and len(self._messages) < _MAX_FAILURES_SHOWN:
            self._messages.add(message)
            self.notice(f"Failed: {run}: {message}")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None
