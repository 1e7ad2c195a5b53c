"""The problem `manual`. It only states its settings, which `optlearn suggest` gives to a study."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from optlearn.base.errors import InputError
from optlearn.base.settings import AS_TYPED, FileFolder, Typed, name_key
from optlearn.core.problem import Problem


def manual(
    variables: Annotated[dict[str, Any], AS_TYPED],
    known: str | None = None,
    objective: str | None = None,
    maximize: bool = False,
    objectives: dict[str, Any] | None = None,
    constraints: dict[str, Any] | None = None,
    noisy: bool = False,
    root: FileFolder = Path(),
) -> Problem:
    """Experiments that you do by hand and keep in a table, for `optlearn suggest`."""
    raise InputError(
        "the problem 'manual' has nothing to run, as you do its experiments: "
        "use 'optlearn suggest' on this file, or optlearn.Study"
    )


def as_written(variables: Mapping[str, Any]) -> dict[str, Any]:
    """From a file. A choice or a fixed value keeps its spelling, as 007 or 3.10."""
    return {name: _read(each, isinstance(each, Typed)) for name, each in variables.items()}


def _read(given: Any, is_choice: bool) -> Any:
    if isinstance(given, Mapping):
        return {key: _read(each, name_key(key) == "choices") for key, each in given.items()}
    if isinstance(given, list):
        return [_read(each, is_choice) for each in given]
    if not isinstance(given, Typed):
        return given
    return given.word if is_choice and given.word != json.dumps(given.value) else given.value
