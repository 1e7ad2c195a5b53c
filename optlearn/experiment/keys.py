"""What can change a run's result while its settings stay: code, libraries and files."""

from pathlib import Path
from typing import Any

from optlearn.base.digest import digest
from optlearn.base.evidence.states import file_digest
from optlearn.base.settings import Spec, plain
from optlearn.core.registry import Registry
from optlearn.experiment.plugins.hooks import HOOKS, misspelt_hooks
from optlearn.experiment.plugins.loading import Plugins


def version(registry: Registry, spec: Spec, plugins: Plugins) -> list[Any]:
    paths = [value for value in spec.settings.values() if isinstance(value, Path)]
    files = [file_digest(path) if path.is_file() else path.name for path in paths]
    parts: list[Any] = [registry.revision(spec.name), plugins.checksum(registry, spec.name), *files]
    if not registry.is_built_in(spec.name):
        owner = f"The {registry.kind} '{spec.name}'"
        plugins.note(*misspelt_hooks(registry.factory(spec.name), HOOKS[registry.kind], owner))
    # Keys hash these by position, so each of the rest is there only when it says something.
    if libraries := registry.libraries(spec.name):
        parts.append(libraries)
        plugins.checksums |= libraries
    for other, name in registry.parts_named(spec):
        if (named := version(other, Spec(name), plugins)) != [1, None]:
            parts.append({name: named})
    return parts


def describe(registry: Registry, spec: Spec) -> dict[str, Any]:
    facts = {"name": spec.name, "settings": plain(registry.resolved(spec).settings)}
    return facts if registry.is_built_in(spec.name) else facts | {"plugin": True}


def program_mark(identity: Any) -> str:
    """It stands in keys until the store says which version of the program is at hand."""
    return digest("program", identity)
