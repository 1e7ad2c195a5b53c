"""What a store knows of each problem and optimizer, read from the JSON of its manifest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self

from optlearn.base.safe_text import file_stem
from optlearn.core.trade_off import TradeOff

Json = dict[str, Any]
Kind = Literal["suite", "protein", "training", "own"]

# Of energies and of errors on scaled data, both of which are near 1 by their nature.
_NATURAL_RESOLUTION = 1e-8


@dataclass(kw_only=True)
class Facts:
    """Of anything that is registered by name."""

    name: str = ""
    settings: Json = field(default_factory=dict)  # defaults included
    plugin: bool = False
    bibtex: str = ""  # a plug-in's own source
    label: str = ""  # only the parts of a training problem have one here
    stored: Json = field(default_factory=dict)  # the JSON itself

    @classmethod
    def read(cls, stored: Json, **typed: Any) -> Self:
        return cls(**_fields_in(stored, cls, stored=stored, **typed))


@dataclass(kw_only=True)
class OptimizerFacts(Facts):
    stop: Json = field(default_factory=dict)
    gradient_cost: float | Literal["dim"] | None = 1  # None for a model that fits itself
    record: bool = False
    imported: str = ""  # where its results came from, if they were made elsewhere
    given: Sequence[str] = ()  # the settings that were not left to their defaults
    tuning: Json = field(default_factory=dict)  # see `experiment.file.tuned.with_tuning`


@dataclass(kw_only=True)
class DataFacts(Facts):
    """See `Dataset.describe`."""

    task: str = ""
    type: str = ""
    rows: int = 0
    training_rows: int = 0
    test_rows: int = 0
    attributes: int = 0
    outputs: int = 0
    class_names: Sequence[str] = ()
    splits_vary: bool = False

    @property
    def is_classification(self) -> bool:
        return self.task != "regression"


@dataclass(frozen=True)
class Family:
    """The rules by which a problem is grouped, compared and exported.

    A family is a suite, the proteins, the models under one error, or all the rest. The fields
    after `kind` are those of `core.suite.Suite.facts`, for one problem.
    """

    kind: Kind
    key: str
    title: str
    ranked_apart: Sequence[str] = ()
    pooled: Sequence[str] = ()
    budget: int | None = None
    gap: float | None = None
    checkpoints: Sequence[float] = ()
    samples: int = 0
    exports_solved_at: bool = False
    timed_function: int | str | None = None
    resolution: float | None = None
    published: Sequence[Mapping[str, str]] = ()


@dataclass(kw_only=True)
class ProblemFacts(Facts):
    family: Family
    optimum: float | None = None  # in the user's own sign
    maximize: bool = False
    constrained: bool = False
    noisy: bool = False
    variables: Json | None = None
    trade_off: TradeOff | None = None  # with several objectives. Its values are then hypervolumes
    journal: str | None = None  # the key of its paid calls
    stops: dict[str, Json] = field(default_factory=dict)  # where not the optimizer's own

    def described(self, name: str) -> Any:
        """What the problem's `describe()` gave this name, or else its setting, or else None."""
        return self.stored.get(name, self.settings.get(name))

    @property
    def function(self) -> Any:
        return self.described("function")

    @property
    def title(self) -> Any:
        return self.described("title")

    @property
    def dim(self) -> Any:
        return self.described("dim")

    @property
    def sign(self) -> int:
        """The factor that turns its values into ones to be minimised, and back."""
        return -1 if self.maximize is True else 1


@dataclass(kw_only=True)
class ProteinFacts(ProblemFacts):
    sequence: str  # as it was typed
    chain: str  # of A and B
    space: str
    lowest_published: float | None = None
    published_source: str | None = None


@dataclass(kw_only=True)
class TrainingFacts(ProblemFacts):
    dataset: DataFacts
    model: Facts
    error: Facts
    error_label: str  # "tuned" for any choice of errors


def read_problem(stored: Json) -> ProblemFacts:
    is_training = "name" not in stored  # it has three parts in place of a name
    if is_training:
        return _training(stored)
    if stored["name"] == "protein" and not stored.get("plugin"):
        family = Family("protein", "protein", "AB proteins", resolution=_NATURAL_RESOLUTION)
        return ProteinFacts.read(stored, family=family)
    family = Family("own", "problems", "Problems")
    if suite := stored.get("suite"):
        family = Family("suite", **_fields_in(suite, Family, key=file_stem(suite["key"])))
    if isinstance(several := stored.get("trade_off"), Mapping) and "maximised" in several:
        return ProblemFacts.read(
            stored, family=family, trade_off=TradeOff(**several), maximize=True
        )
    return ProblemFacts.read(stored, family=family, trade_off=None)


def _training(stored: Json) -> TrainingFacts:
    data, error = DataFacts.read(stored["dataset"]), Facts.read(stored["error"])
    label = "tuned" if error.name == "tuned" else error.label
    has_units = not data.is_classification and data.settings.get("scale") == "none"
    names = f"training_{file_stem(label)}", f"Training, {label}"
    family = Family("training", *names, resolution=None if has_units else _NATURAL_RESOLUTION)
    parts = {"dataset": data, "model": Facts.read(stored["model"]), "error": error}
    return TrainingFacts.read(stored, family=family, error_label=label, **parts)


def _fields_in(stored: Json, kind: type, /, **given: Any) -> Json:
    return {each.name: stored[each.name] for each in fields(kind) if each.name in stored} | given
