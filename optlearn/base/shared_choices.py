"""Choices that rest on a measurement, and that all the runs of an experiment must share.

A second timing may come out the other way. So the runner keeps the first choice that any run of
an optimizer makes, and gives it to the others, also after a resume.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Choice(NamedTuple):
    name: str
    value: str
    reason: str = ""  # if there is one, the user is told


# Given a name and perhaps a proposal: the choice that stands, if any does.
Keeper = Callable[[str, Choice | None], Choice | None]

_keeper: ContextVar[Keeper] = ContextVar("keeper", default=lambda _, proposal: proposal)


def settled(name: str, decide: Callable[[], Choice]) -> str:
    """The value that was chosen before, or else the one that `decide` chooses now."""
    keeper = _keeper.get()
    if kept := keeper(name, None):
        return kept.value
    proposal = decide()
    return (keeper(name, proposal) or proposal).value


@contextmanager
def kept_by(keeper: Keeper) -> Iterator[None]:
    token = _keeper.set(keeper)
    try:
        yield
    finally:
        _keeper.reset(token)
