"""Work for the seconds in which the workers of a first run only wait for the compiler."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module


@contextmanager
def head_start(optimizer: str | None = None) -> Iterator[Callable[[], None]]:
    """What to call once they compile: it loads the report's libraries.

    Workers compile the problem first. So another process starts on the loops of `optimizer`,
    which serve all problems.
    """
    with ExitStack() as helpers:

        def begin() -> None:
            from optlearn.base.processes.child import Child
            from optlearn.runner.pools.local import ONE_THREAD, usable_cores

            if optimizer and usable_cores() > 1:
                helpers.callback(Child(partial(_rehearse, optimizer), ONE_THREAD).kill)
            import_module("optlearn.report.build")
            import_module("optlearn.report.figures.gallery")

        yield begin


def _rehearse(optimizer: str, _: object) -> None:
    from optlearn.api import from_function, minimize

    bowl = from_function(lambda x: x @ x, bounds=[(-1, 2)] * 2)
    minimize(bowl, optimizer, budget=1000)
