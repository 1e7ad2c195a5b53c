"""What a registered factory says of itself, beside its settings."""

import importlib.metadata
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from optlearn.base.errors import InputError

Factory = TypeVar("Factory", bound=Callable[..., Any])
BIBTEX_KEY = re.compile(r"\s*@\w+\s*\{\s*([\w:./+-]+)\s*,", re.ASCII)


@dataclass(frozen=True)
class Traits:
    """A class states these as class attributes, and a function with `@declare(...)`."""

    # Raised whenever its results or its defaults change, so that stored runs are redone.
    revision: int = 1
    # The values of a setting that an experiment covers when it gives none.
    axes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    # The settings that its property `label`, a conventional short name, shows. None if it has none.
    labelled: Sequence[str] | None = None
    # Outside packages, by their names on PyPI, each with the line that installs it.
    libraries: Mapping[str, str] = field(default_factory=dict)
    # A plug-in's source, as one BibTeX entry, which reports cite.
    bibtex: str = ""


def declare(**traits: Any) -> Callable[[Factory], Factory]:
    """A decorator that gives a factory its `Traits`."""
    Traits(**traits)  # refuses a misspelt one

    def decorate(factory: Factory) -> Factory:
        for name, value in traits.items():
            setattr(factory, name, value)
        return factory

    return decorate


def traits_of(factory: Callable[..., Any]) -> Traits:
    def mapping(name: str) -> Mapping[str, Any]:
        # Anything else is a setting, or an attribute of the user's own, that has the same name.
        return value if isinstance(value := getattr(factory, name, None), Mapping) else {}

    return Traits(
        revision=getattr(factory, "revision", 1),
        axes=mapping("axes"),
        labelled=getattr(factory, "labelled", None),
        libraries=mapping("libraries"),
        bibtex=entry if isinstance(entry := getattr(factory, "bibtex", ""), str) else "",
    )


_installed_version = cache(importlib.metadata.version)


def library_versions(libraries: Mapping[str, str], user: str) -> dict[str, str]:
    """The installed versions, found without importing anything. `user` is who needs them."""
    versions = {}
    for library, install in libraries.items():
        try:
            versions[library] = _installed_version(library)
        except importlib.metadata.PackageNotFoundError:
            raise InputError(f"{user} needs {library}, which is not installed: {install}") from None
    return versions
