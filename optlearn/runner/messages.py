"""What passes between the parent and a worker."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from optlearn.base.evidence.accesses import Access, Recorder
from optlearn.base.shared_choices import Choice
from optlearn.core.journal import Call, Progress
from optlearn.core.source import SourceRun
from optlearn.experiment.cells import RunId
from optlearn.store.columns import Record

if TYPE_CHECKING:
    from optlearn.experiment.plugins.loading import PluginBundle
    from optlearn.learning.training import Dataset


@dataclass(frozen=True)
class RunInputs:
    """What a worker is sent once, so that it needs no shared disk."""

    plugins: "PluginBundle"
    datasets: Mapping[str, "Dataset"]
    sources: Mapping[RunId, SourceRun]
    files: Mapping[str, Any] = field(default_factory=dict)  # of programs, by their folder
    recorder: Recorder = field(default_factory=Recorder)  # of what plug-ins open in this worker

    def recording(self) -> AbstractContextManager[None]:
        """Listening slows Python a little, for good, so built-ins are spared it."""
        return nullcontext() if self.plugins.is_empty else self.recorder.recording()

    def tell_accesses(self, run: RunId, line: "Line") -> None:
        """Before anything that rests on them is stored."""
        if news := self.recorder.take_news():
            line.ask(Accessed(run, news))


class Delivery(NamedTuple):
    records: list[Record]  # of the first tasks of a batch
    environment: dict[str, str]


class Line:
    """A worker's way to the parent while a run is under way. This one leads nowhere."""

    def tell(self, note: object) -> None:
        pass

    def ask(self, question: "Question") -> Sequence[Any]:
        return []


class Compiling:
    pass


@dataclass(frozen=True)
class TimeLeft:
    """Until the run is to be killed."""

    seconds: float
    limit: float


class OutOfMemory:
    """The worker is to be replaced."""


@dataclass(frozen=True)
class Evaluated:
    run: RunId
    progress: Progress


@dataclass(frozen=True)
class Question:
    """The run waits for the answer."""

    run: RunId


@dataclass(frozen=True)
class Accessed(Question):
    accesses: Mapping[Access, str]


class ReadCalls(Question):
    pass


@dataclass(frozen=True)
class WriteCalls(Question):
    calls: Sequence[Call]


@dataclass(frozen=True)
class Settle(Question):
    """The answer holds the choice that stands, if any does."""

    name: str
    proposal: Choice | None


class GiveUp(Question):
    pass
