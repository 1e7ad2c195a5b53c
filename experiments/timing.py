"""What the benchmarks share: clocks, and a table."""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from subprocess import DEVNULL
from typing import NamedTuple

import psutil


def cpu_seconds(*calls: Callable[[], object], repeats: int = 5) -> list[float]:
    """The least processor time of each call. They take turns, so that a busy spell hits all."""
    least = [float("inf")] * len(calls)
    for _ in range(repeats):
        for index, call in enumerate(calls):
            start = time.process_time()
            call()
            least[index] = min(least[index], time.process_time() - start)
    return least


class Usage(NamedTuple):
    seconds: float  # on the wall clock
    megabytes: float  # the peak of the command's own process, without its workers


def usage_of(*arguments: str) -> Usage:
    """Run Python with these arguments in a new process."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, *arguments], stdout=DEVNULL, stderr=DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"python {' '.join(arguments)} ended with {process.returncode}")
    return Usage(time.perf_counter() - start, peak / 1e6)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row as soon as it is measured."""
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
