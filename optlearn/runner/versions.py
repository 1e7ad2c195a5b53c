"""What can change a run's result while its settings stay: code, libraries and files."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from optlearn.core.hooks import HOOKS, misspelt_hooks
from optlearn.core.registry import Registry
from optlearn.core.settings import Spec, plain
from optlearn.runner.plugins import Plugins


def version(registry: Registry, spec: Spec, plugins: Plugins) -> list[Any]:
    files = [_file_digest(value) for value in spec.settings.values() if isinstance(value, Path)]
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


def _file_digest(path: Path) -> str:
    if not path.is_file():
        return path.name
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def describe(registry: Registry, spec: Spec) -> dict[str, Any]:
    facts = {"name": spec.name, "settings": plain(registry.resolved(spec).settings)}
    return facts if registry.is_built_in(spec.name) else facts | {"plugin": True}


def replaced(parts: Any, checksums: Mapping[str, str]) -> Any:
    """The parts of a key with other checksums in place of these."""
    if not checksums:
        return parts
    if isinstance(parts, Mapping):
        return {name: replaced(part, checksums) for name, part in parts.items()}
    if isinstance(parts, list):
        return [replaced(part, checksums) for part in parts]
    return checksums.get(parts, parts) if isinstance(parts, str) else parts
