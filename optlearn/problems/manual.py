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
    constraints: dict[str, Any] | None = None,
    noisy: bool = False,
    root: FileFolder = Path(),
) -> Problem:
    """Experiments that you do by hand and keep in a table, for `optlearn suggest`."""
    raise InputError(
        "the problem 'manual' has nothing to run, as you do its experiments: "
        "use 'optlearn suggest' on this file, or optlearn.Study"
    )


def as_written(given: Any, is_choice: bool = False) -> Any:
    """Variables from a file, in which a choice keeps its spelling: batch 007, or version 3.10."""
    if isinstance(given, Mapping):
        return {key: as_written(each, name_key(key) == "choices") for key, each in given.items()}
    if isinstance(given, list):
        return [as_written(each, is_choice) for each in given]
    if not isinstance(given, Typed):
        return given
    return given.word if is_choice and given.word != json.dumps(given.value) else given.value
