"""What someone who watches a long call sees. A log gets none of it."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from optlearn.core.evaluations import INFEASIBLE
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem

_QUIET_SECONDS, _UPDATE_SECONDS, _PAUSE_SECONDS = 2.0, 0.25, 1.0


def progress_bar(
    problem: Problem, is_wanted: bool | None
) -> Callable[[Objective], AbstractContextManager[object]]:
    """Another thread reads the account, so that an evaluation pays nothing for the bar."""

    def show(objective: Objective, ended: threading.Event) -> None:
        if ended.wait(0 if is_wanted else _QUIET_SECONDS):
            return
        from tqdm import tqdm

        account, best = objective.account, objective.best
        total = account.stop.budget_at(objective.dim)
        with tqdm(total=total, initial=int(account.cost), unit="eval", leave=False) as bar:
            while not ended.wait(_UPDATE_SECONDS):
                has_best = not (problem.noisy or problem.trade_off) and best.value < INFEASIBLE
                value = -best.value if problem.maximize else best.value
                bar.set_postfix_str(f"best {value:.6g}" if has_best else "", refresh=False)
                bar.update(int(account.cost) - bar.n)

    @contextmanager
    def showing(objective: Objective) -> Iterator[None]:
        thread = threading.Thread(target=show, args=(objective, ended := threading.Event()))
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    return showing if (_is_watched() if is_wanted is None else is_wanted) else nullcontext


def pause_after_interrupt() -> None:
    """Otherwise a script that calls `minimize` in a loop could not be stopped."""
    if sys.stderr:
        print("Interrupted: the result is the best so far.", file=sys.stderr)
    if _is_watched():
        print("Interrupt again at once to stop the script.", file=sys.stderr)
        time.sleep(_PAUSE_SECONDS)


def _is_watched() -> bool:
    return bool(sys.stderr) and (sys.stderr.isatty() or "ipykernel" in sys.modules)
