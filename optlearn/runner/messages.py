"""What passes between the parent and a worker."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from optlearn.base.evidence.accesses import Access, Recorder
from optlearn.base.shared_choices import Choice
from optlearn.core.journal import Call, Progress
from optlearn.core.source import SourceRun
from optlearn.experiment.plugins.loading import PluginBundle
from optlearn.learning.training import Dataset
from optlearn.store.columns import Record, RunId


class Parent:
    """What a run that is under way may tell or ask the parent process. This one keeps nothing."""

    def compiling(self) -> None:
        pass

    def time_left(self, seconds: float, limit: float) -> None:
        """Until the run is to be killed."""

    def out_of_memory(self) -> None:
        """The worker is to be replaced."""

    def evaluated(self, run: RunId, progress: Progress) -> None:
        pass

    def accessed(self, accesses: Mapping[Access, str]) -> None:
        pass

    def read_calls(self, run: RunId) -> list[Call]:
        return []

    def write_calls(self, run: RunId, calls: Sequence[Call]) -> list[Call]:
        return []

    def give_up(self, run: RunId) -> None:
        pass

    def choose(self, run: RunId, name: str, proposal: Choice | None) -> Choice | None:
        """The choice that stands, if any does."""
        return None


class Message(NamedTuple):
    """A call of one of the parent's methods."""

    method: str
    arguments: tuple[Any, ...]
    reply: Callable[[Any], None] | None = None  # the pool sets it, if the run waits

    @property
    def is_awaited(self) -> bool:
        return self.method not in ("compiling", "time_left", "out_of_memory", "evaluated")


@dataclass(frozen=True)
class RemoteParent:
    """A `Parent` whose methods are called by message."""

    send: Callable[[Message], None]
    receive: Callable[[], Any]

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            self.send(message := Message(method, arguments))
            return self.receive() if message.is_awaited else None

        return call


@dataclass(frozen=True)
class RunInputs:
    """What a worker is sent once, so that it needs no shared disk."""

    plugins: PluginBundle
    datasets: Mapping[str, Dataset]
    sources: Mapping[RunId, SourceRun]
    files: Mapping[str, Any]  # of programs, by their folder
    recorder: Recorder = field(default_factory=Recorder)  # of what plug-ins open in this worker

    def recording(self) -> AbstractContextManager[None]:
        """Listening slows Python a little, for good, so built-ins are spared it."""
        return nullcontext() if self.plugins.is_empty else self.recorder.recording()

    def tell_accesses(self, parent: Parent) -> None:
        """Before anything that rests on them is stored."""
        if news := self.recorder.take_news():
            parent.accessed(news)


class Delivery(NamedTuple):
    records: list[Record]  # of the first runs of a batch
    environment: dict[str, str]
    is_next_put_off: bool = False  # it would have waited for another worker to compile
