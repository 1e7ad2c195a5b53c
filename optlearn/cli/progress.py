"""An experiment's progress, on standard error."""

import sys

from tqdm import tqdm

from optlearn.runner.execution import Watcher

_MAX_FAILURES_SHOWN = 20
_LOG_SECONDS = 30  # between updates, when nobody is watching a terminal


class ProgressBar(Watcher):
    def __init__(self) -> None:
        self._bar: tqdm | None = None
        self._messages: set[str] = set()

    def notice(self, text: str) -> None:
        tqdm.write(text, file=sys.stderr)

    def started(self, name: str, planned: int, due: int) -> None:
        self.close()
        if not due:
            self.notice(f"{name}: nothing to run, as all {planned:,} runs are stored.")
            return
        if due < planned:
            self.notice(f"{name}: {planned - due:,} of {planned:,} runs are stored; {due:,} to go.")
        self._bar = tqdm(
            desc=name,
            total=due,
            unit="run",
            smoothing=0.05,
            dynamic_ncols=sys.stderr.isatty(),
            mininterval=0.2 if sys.stderr.isatty() else _LOG_SECONDS,
            maxinterval=2 * _LOG_SECONDS,
            miniters=1,
        )

    def advanced(self, runs: int) -> None:
        if self._bar is not None:
            self._bar.update(runs)

    def failed(self, run: str, message: str) -> None:
        """Each message once: a broken optimizer fails in the same way on every run."""
        if message not in self._messages and len(self._messages) < _MAX_FAILURES_SHOWN:
            self._messages.add(message)
            self.notice(f"Failed: {run}: {message}")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None
