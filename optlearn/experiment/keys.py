"""The identities of a run: its two seeds, its resume key, and the key of its paid calls.

Stores of every release rest on these. So a new part enters one only when it is set, and labels,
paths, positions and settings left at their defaults enter none.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from optlearn.base.digest import digest
from optlearn.base.evidence.states import file_digest
from optlearn.base.private_paths import without_paths
from optlearn.base.seeds import derive_seed
from optlearn.base.settings import Spec
from optlearn.core.registry import Registry
from optlearn.experiment.plugins.hooks import HOOKS, misspelt_hooks
from optlearn.experiment.plugins.loading import Plugins
from optlearn.store.columns import RunId

PROGRAM = "program "


def instance_seed(seed: int, run: int) -> int:
    """For the global draws of a problem's factory or of a model, which every optimizer shares."""
    return derive_seed("instance", seed, run)


def stream_of(problem_settings: Any, fold: int, optimizer_settings: Any) -> str:
    """What sets one pair's random numbers apart from another's. Limits do not."""
    return digest(problem_settings, fold, optimizer_settings)


def optimizer_seed(seed: int, run: int, stream: str) -> int:
    return derive_seed(seed, run, stream)


def resume_key(
    stream: str,
    seed: int,
    problem_versions: list[Any],
    optimizer_parts: Mapping[str, Any],
    sources: Sequence[RunId],
) -> str:
    """Everything that a pair's results depend on. A run stored under it is not made again."""
    return digest(stream, seed, problem_versions, list(optimizer_parts.values()), sources)


def journal_key(problem_settings: Any, call_versions: list[Any]) -> str:
    """Under which one question's calls are filed, whatever the optimizer and the limits."""
    return digest(problem_settings, call_versions)


def program_placeholder(problem_settings: Mapping[str, Any]) -> str:
    """It stands among the versions until the store says which version of a program is at hand.

    It has the settings that say what is called, and none of the question. They may be a manifest's.
    """
    names = ("name", "run", "folder", "templates")
    return PROGRAM + digest(without_paths([problem_settings.get(name) for name in names]))


def version(registry: Registry, spec: Spec, plugins: Plugins) -> list[Any]:
    """What can change a result while the settings stay: code, libraries and files."""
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
