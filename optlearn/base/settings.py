"""Settings are the annotated parameters of a function or dataclass, checked by pydantic."""

import inspect
import re
import reprlib
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from functools import cache, cached_property
from pathlib import Path
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, runtime_checkable

from annotated_types import Ge, Gt, Le

from optlearn.base.errors import InputError, unknown

if TYPE_CHECKING:  # slow to import, and a report needs none of it
    from pydantic import ConfigDict, TypeAdapter, ValidationError

Count = Annotated[int, Ge(1)]
Whole = Annotated[int, Ge(0)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Probability = Annotated[float, Ge(0), Le(1)]

# A setting annotated with this keeps each `Typed` inside it.
AS_TYPED = "as typed"
# For a factory's parameter that gets the experiment file's folder. No user sees or sets it.
FileFolder = Annotated[Path, "the experiment file's folder"]
REQUIRED = inspect.Parameter.empty
_RULES: "ConfigDict" = {
    "allow_inf_nan": False,
    "coerce_numbers_to_str": True,
    "arbitrary_types_allowed": True,
}


@dataclass(frozen=True)
class Spec:
    """A registered name with the checked settings that were given for it."""

    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Tune:
    """A setting left for the tuner: two numbers are a range, anything else a choice."""

    options: tuple[Any, ...]

    @property
    def is_range(self) -> bool:
        return len(self.options) == 2 and all(type(end) in (int, float) for end in self.options)


@dataclass(frozen=True)
class Typed:
    """A word of an experiment file that reads as a number, a switch or null: 007, 3.10, True."""

    word: str
    value: Any

    def __repr__(self) -> str:
        return self.word


def name_key(name: object) -> str:
    """A name without the case and separators that people vary: L-BFGS is lbfgs."""
    return re.sub(r"[-_\s]", "", str(name)).lower()


@runtime_checkable
class Names(Protocol):
    """A registry. A setting of the type `Annotated[str, STRATEGIES]` takes one of its names."""

    def __iter__(self) -> Iterator[str]: ...

    def name(self, typed: object) -> str: ...


@dataclass(frozen=True)
class Setting:
    name: str
    annotation: Any
    default: Any = REQUIRED

    @cached_property
    def _types(self) -> list[Any]:
        return list(_alternatives(self.annotation))

    @cached_property
    def _adapter(self) -> "TypeAdapter[Any]":
        from pydantic import TypeAdapter

        return TypeAdapter(self.annotation, config=_RULES)

    @cached_property
    def names(self) -> Names | None:
        notes = getattr(self.annotation, "__metadata__", ())
        return next((note for note in notes if isinstance(note, Names)), None)

    @property
    def choices(self) -> list[Any]:
        if self.names is not None:
            return list(self.names)
        literals = [kind for kind in self._types if typing.get_origin(kind) is Literal]
        words = [choice for kind in literals for choice in typing.get_args(kind)]
        return [False, True, *words] if words and bool in self._types else words

    @property
    def is_hidden(self) -> bool:
        return self.annotation == FileFolder

    @cached_property
    def is_list(self) -> bool:
        """A list by nature. For any other setting, a list is an axis of the grid."""
        kinds = [typing.get_origin(kind) or kind for kind in self._types if kind is not NoneType]
        return all(kind in (list, tuple, Sequence) for kind in kinds)

    @cached_property
    def is_mapping(self) -> bool:
        """Its keys are the user's own names."""
        return any((typing.get_origin(kind) or kind) in (dict, Mapping) for kind in self._types)

    def read_typed(self, typed: Typed) -> Any:
        """The word itself where the setting takes only text, and else what the word reads as."""
        if AS_TYPED in getattr(self.annotation, "__metadata__", ()):
            return typed
        kinds = {leaf for kind in self._types for leaf in _leaves(kind)}
        return typed.word if kinds <= {str, Path, NoneType, ...} else typed.value

    def check(self, value: Any, folder: Path | None = None) -> Any:
        """The value in its proper type. A relative path starts at `folder`."""
        from pydantic import ValidationError

        if isinstance(value, Tune):
            return Tune(tuple(self.check(option, folder) for option in value.options))
        if self.names is not None:
            return self.names.name(value)
        if self.is_list and not isinstance(value, list | tuple | None):
            value = [value]
        if isinstance(value, str):
            value = next(
                (choice for choice in self.choices if name_key(choice) == name_key(value)), value
            )
        if isinstance(value, bool) and not {bool, Any} & set(self._types):
            raise InputError(f"'{self.name}' cannot be {str(value).lower()}: it is not a switch")
        try:
            checked = self._adapter.validate_python(value)
        except ValidationError as error:
            raise InputError(self._explain(value, error)) from None
        if isinstance(checked, Path):
            return ((folder or Path()) / checked.expanduser()).absolute()
        return checked

    def _explain(self, value: Any, error: "ValidationError") -> str:
        problems = error.errors()
        if isinstance(value, str) and all(each["type"] == "literal_error" for each in problems):
            return unknown(self.name, value, map(str, self.choices))
        reasons = dict.fromkeys(
            each["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            for each in problems
        )
        shown = "empty" if value is None else reprlib.repr(value)
        return f"'{self.name}' cannot be {shown}: {'; or '.join(reasons)}"


def _alternatives(annotation: Any) -> Iterator[Any]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        yield from _alternatives(arguments[0])
    elif origin in (typing.Union, UnionType):
        for argument in arguments:
            yield from _alternatives(argument)
    else:
        yield annotation


def _leaves(kind: Any) -> Iterator[Any]:
    """The type itself or, for a list, those of its items."""
    if typing.get_origin(kind) not in (list, tuple, Sequence):
        yield typing.get_origin(kind) or kind
        return
    for argument in typing.get_args(kind) or [Any]:
        for each in _alternatives(argument):
            yield from _leaves(each)


def settings_of(factory: Callable[..., Any]) -> dict[str, Setting]:
    return _settings_of(factory)


@cache
def _settings_of(factory: Any) -> dict[str, Setting]:
    settings = {}
    # A signature shows only a placeholder for these defaults.
    made = {
        each.name: each.default_factory()
        for each in (fields(factory) if is_dataclass(factory) else ())
        if each.init and each.default_factory is not MISSING
    }
    for name, parameter in inspect.signature(factory, eval_str=True).parameters.items():
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            annotation = Any if parameter.annotation is REQUIRED else parameter.annotation
            settings[name] = Setting(name, annotation, made.get(name, parameter.default))
    return settings


def find_setting(settings: Mapping[str, Setting], name: object, owner: str) -> Setting:
    if name in settings:
        return settings[str(name)]
    for setting in settings.values():
        if name_key(setting.name) == name_key(name):
            return setting
    raise InputError(f"{owner}: {unknown('setting', name, settings)}")


def check_settings(
    settings: Mapping[str, Setting], given: Mapping[str, Any], owner: str
) -> dict[str, Any]:
    """The values in their proper types, under the settings' own names."""
    checked = {}
    for key, value in given.items():
        setting = find_setting(settings, key, owner)
        if setting.name in checked:
            raise InputError(f"{owner}: '{setting.name}' is given twice")
        checked[setting.name] = setting.check(value)
    return checked


def show(value: Any) -> str:
    """A setting's value as it would be typed in an experiment file."""
    if isinstance(value, Tune):
        return f"tune{show(value.options)}"
    if isinstance(value, Spec | Path):
        return value.name
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(show, value))}]"
    if isinstance(value, bool | None):
        return {True: "true", False: "false", None: "null"}[value]
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def plain(value: Any) -> Any:
    """A setting's value as JSON holds it."""
    if isinstance(value, Tune):
        return {"tune": plain(value.options)}
    if isinstance(value, Typed):
        return value.value
    if isinstance(value, Spec):
        return {"name": value.name, **plain(value.settings)}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)
