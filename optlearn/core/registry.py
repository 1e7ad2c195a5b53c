"""Names for problems, optimizers, models, errors, data sets and search strategies.

A factory is a function or a frozen dataclass whose parameters are its settings. What else it may
declare is in `core.traits`.
"""

import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import (
    REQUIRED,
    Setting,
    Spec,
    Tune,
    find_setting,
    name_key,
    plain,
    settings_of,
    show,
)
from optlearn.core.traits import Factory, Traits, library_versions, traits_of

_imported = cache(pkgutil.resolve_name)


class Registry:
    """A user's name hides a built-in one, so that no later release takes it from a plug-in."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        # Each goes by `name_key`, and holds the name as it was spelt.
        self._users: dict[str, tuple[str, Callable[..., Any]]] = {}
        self._built_in: dict[str, tuple[str, str]] = {}
        self._aliases: dict[str, str] = {}

    def __iter__(self) -> Iterator[str]:
        shown = [name for key, (name, _) in self._built_in.items() if key not in self._users]
        return iter([*shown, *self.users_names()])

    def __contains__(self, typed: object) -> bool:
        return self._key(typed) in self._users or self._key(typed) in self._built_in

    def users_names(self) -> list[str]:
        return [name for name, _ in self._users.values()]

    @property
    def built_in(self) -> "Registry":
        """The registry without users' names: where one built-in looks up another."""
        view = Registry(self.kind)
        view._built_in, view._aliases = self._built_in, self._aliases
        return view

    def register(self, name: str) -> Callable[[Factory], Factory]:
        """A decorator that makes a function or class available under this name."""
        if not isinstance(name, str) or not name_key(name):
            raise InputError(f'a {self.kind} needs a name, as in @register_...("my_name")')

        def decorate(factory: Factory) -> Factory:
            self._add(self._users, name, factory)
            return factory

        return decorate

    def offer(self, package: str, **targets: str) -> None:
        """Register built-ins as name="module:attribute", to be imported at first use."""
        for name, target in targets.items():
            self._add(self._built_in, name, f"{package}.{target}")

    def alias(self, **names: str) -> None:
        """Other spellings, as spelling="name". Labels, seeds and keys have the name."""
        self._aliases |= {name_key(spelling): name_key(name) for spelling, name in names.items()}

    def is_built_in(self, name: str) -> bool:
        key = self._key(name)
        return key in self._built_in and key not in self._users

    def remove(self, name: str) -> None:
        """Take back a user's name."""
        del self._users[name_key(name)]

    def _add(self, table: dict[str, Any], name: str, factory: object) -> None:
        if taken := table.get(name_key(name)):
            raise InputError(
                f"the {self.kind} name '{name}' clashes with '{taken[0]}': pick another"
            )
        table[name_key(name)] = name, factory

    def _key(self, typed: object) -> str:
        key = name_key(typed)
        return key if key in self._users else self._aliases.get(key, key)

    def _find(self, typed: object) -> tuple[str, Callable[..., Any] | str]:
        key = self._key(typed)
        if found := self._users.get(key) or self._built_in.get(key):
            return found
        raise InputError(unknown(self.kind, typed, self))

    def name(self, typed: object) -> str:
        """The registered spelling of a name."""
        return self._find(typed)[0]

    def factory(self, name: str) -> Callable[..., Any]:
        _, factory = self._find(name)
        return _imported(factory) if isinstance(factory, str) else factory

    def traits(self, name: str) -> Traits:
        return traits_of(self.factory(name))

    def libraries(self, name: str) -> dict[str, str]:
        """The versions of the outside packages that it declares. A missing one is refused."""
        return library_versions(self.traits(name).libraries, f"the {self.kind} '{name}'")

    def parts_named(self, spec: Spec) -> list[tuple["Registry", str]]:
        """What its settings name in other registries, as `nas` names a search strategy."""
        values = self.resolved(spec).settings
        return [
            (setting.names, setting.names.name(values[key]))
            for key, setting in self.settings(spec.name).items()
            if isinstance(setting.names, Registry) and isinstance(values.get(key), str)
        ]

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
        self.libraries(spec.name)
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
        return self.traits(name).revision

    def label(self, spec: Spec) -> str:
        """The conventional label if there is one, else the name with the settings given."""
        labelled, stem, shown = self.traits(spec.name).labelled, spec.name, spec.settings
        is_tuned = any(isinstance(value, Tune) for value in shown.values())
        if labelled is not None and not is_tuned:
            stem = self.build(spec).label
            shown = {k: v for k, v in self._changed(spec).items() if k not in labelled}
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
STRATEGIES = Registry("strategy")

REGISTRIES = {
    "problems": PROBLEMS,
    "optimizers": OPTIMIZERS,
    "datasets": DATASETS,
    "models": MODELS,
    "errors": ERRORS,
    "strategies": STRATEGIES,
}
