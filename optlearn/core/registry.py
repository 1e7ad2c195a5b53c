"""Names for problems, optimizers, models, errors and data sets.

A factory is a function or a frozen dataclass whose parameters are its settings. It may carry:

- `revision`, a number to raise whenever its results or its defaults change, so that stored
  runs are redone;
- `axes`, the values of a setting that an experiment covers when it gives none;
- `label`, a property with a conventional short name, and `labelled`, the settings that it shows.
"""

import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from optlearn.core.errors import InputError, unknown
from optlearn.core.settings import (
    REQUIRED,
    Setting,
    Spec,
    Tune,
    find_setting,
    fold,
    plain,
    settings_of,
    show,
)

Factory = TypeVar("Factory", bound=Callable[..., Any])


class Registry:
    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._names: dict[str, str] = {}
        self._factories: dict[str, Callable[..., Any] | str] = {}
        self._built_in: set[str] = set()

    def __iter__(self) -> Iterator[str]:
        return iter(self._factories)

    def register(self, name: str) -> Callable[[Factory], Factory]:
        """A decorator that makes a function or class available under this name."""
        if not isinstance(name, str) or not fold(name):
            raise InputError(f'a {self.kind} needs a name, as in @register_...("my_name")')

        def decorate(factory: Factory) -> Factory:
            self._add(name, factory)
            return factory

        return decorate

    def offer(self, package: str, **targets: str) -> None:
        """Register built-ins as name="module:attribute", to be imported at first use."""
        for name, target in targets.items():
            self._add(name, f"{package}.{target}")
            self._built_in.add(name)

    def is_built_in(self, name: str) -> bool:
        return name in self._built_in

    def remove(self, name: str) -> None:
        del self._factories[name], self._names[fold(name)]

    def _add(self, name: str, factory: Callable[..., Any] | str) -> None:
        if taken := self._names.get(fold(name)):
            raise InputError(f"the {self.kind} name '{name}' clashes with '{taken}': pick another")
        self._names[fold(name)] = name
        self._factories[name] = factory

    def name(self, typed: object) -> str:
        """The registered spelling of a name."""
        if fold(typed) not in self._names:
            raise InputError(unknown(self.kind, typed, self))
        return self._names[fold(typed)]

    def factory(self, name: str) -> Callable[..., Any]:
        name = self.name(name)
        factory = self._factories[name]
        if isinstance(factory, str):
            factory = self._factories[name] = pkgutil.resolve_name(factory)
        return factory

    def settings(self, name: str) -> dict[str, Setting]:
        return settings_of(self.factory(name))

    def summary(self, name: str) -> str:
        return (inspect.getdoc(self.factory(name)) or "").split("\n\n")[0].replace("\n", " ")

    def spec(self, name: str, given: Mapping[str, Any], folder: Path | None = None) -> Spec:
        """Check a name and its settings."""
        name, known = self.name(name), self.settings(name)
        checked = {}
        for key, value in given.items():
            setting = find_setting(known, key, name)
            checked[setting.name] = setting.check(value, folder)
        for key, setting in known.items():
            if setting.default is REQUIRED and key not in checked:
                raise InputError(f"{name} needs the setting '{key}'")
        return Spec(name, {key: checked[key] for key in known if key in checked})

    def build(self, spec: Spec) -> Any:
        try:
            return self.factory(spec.name)(**spec.settings)
        except Exception as error:
            if isinstance(error, InputError) or self.is_built_in(spec.name):
                raise
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"the {self.kind} '{spec.name}' raised {cause}") from error

    def create(self, name: str, /, **given: Any) -> Any:
        return self.build(self.spec(name, given))

    def resolved(self, spec: Spec) -> Spec:
        """The same spec with its defaults written out."""
        defaults = {key: setting.default for key, setting in self.settings(spec.name).items()}
        return Spec(spec.name, {**defaults, **spec.settings})

    def identity(self, spec: Spec) -> Any:
        """What a spec is, for seeds and keys. Defaults are left out, so that a setting added in
        a later release leaves stored runs valid; paths are, so that files can move."""
        changed = self._changed(spec).items()
        return plain(Spec(spec.name, {k: v for k, v in changed if not isinstance(v, Path)}))

    def revision(self, name: str) -> int:
        return getattr(self.factory(name), "revision", 1)

    def label(self, spec: Spec) -> str:
        """The conventional label if there is one, else the name with the settings given."""
        factory, stem, shown = self.factory(spec.name), spec.name, spec.settings
        is_tuned = any(isinstance(value, Tune) for value in shown.values())
        if hasattr(factory, "labelled") and not is_tuned:
            stem = self.build(spec).label
            shown = {k: v for k, v in self._changed(spec).items() if k not in factory.labelled}
        listing = ", ".join(f"{key}={show(value)}" for key, value in shown.items())
        return f"{stem}({listing})" if listing else stem

    def _changed(self, spec: Spec) -> dict[str, Any]:
        known = self.settings(spec.name)
        return {key: value for key, value in spec.settings.items() if value != known[key].default}


PROBLEMS = Registry("problem")
OPTIMIZERS = Registry("optimizer")
MODELS = Registry("model")
ERRORS = Registry("error")
DATASETS = Registry("data set")

REGISTRIES = {
    "problems": PROBLEMS,
    "optimizers": OPTIMIZERS,
    "datasets": DATASETS,
    "models": MODELS,
    "errors": ERRORS,
}
