"""What `optlearn tune` found, as an experiment's key `tuned` takes it over."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from optlearn.base.errors import InputError
from optlearn.base.files import read_limited
from optlearn.base.settings import plain
from optlearn.core.registry import OPTIMIZERS
from optlearn.experiment.file.document import MAX_BYTES, located
from optlearn.experiment.file.variants import Variant

FILE_NAME = "races.json"


@dataclass(frozen=True)
class Race:
    """The tuning of one entry."""

    name: str
    label: str | None
    settings: dict[str, Any]  # those to use. Where nothing beat the defaults, it has no open one
    ranges: dict[str, list[Any]]  # of the open settings
    terms: str  # the runs, their budget and their problems, in words


RACES = TypeAdapter(list[Race])


def read_races(path: Path) -> list[Race]:
    """`path` is the folder that `optlearn tune` named, the one above it, or a file in it."""
    folders = [path / "tuning", path.parent if path.is_file() else path]
    file = next((each / FILE_NAME for each in folders if (each / FILE_NAME).is_file()), None)
    if file is None:
        raise InputError(f"{path} holds no finished tuning: run `optlearn tune` first")
    try:
        return RACES.validate_json(read_limited(file, MAX_BYTES, str(file)))
    except ValidationError:
        raise InputError(f"{file} is damaged: `optlearn tune` writes it again") from None


def with_tuning(variant: Variant, races: Sequence[Race], folder: Path) -> Variant:
    """The entry's own settings win. Its runs are those of an entry that spells all of them out."""
    spec = variant.spec
    own = [race for race in races if race.name == spec.name]
    if len(own) > 1:
        own = [race for race in own if race.label == variant.label]
    with located(variant.place):
        if len(own) != 1:
            if any(race.name == spec.name for race in races):
                raise InputError(
                    f"{spec.name} was tuned more than once: give each entry its own 'label', the "
                    "same in both files"
                )
            return variant
        [race] = own
        found = OPTIMIZERS.spec(spec.name, race.settings, folder)
        tuned = OPTIMIZERS.spec(spec.name, {**found.settings, **spec.settings}, folder)
    used, chosen = (plain(OPTIMIZERS.resolved(each).settings) for each in (tuned, found))
    ranges = {key: ends for key, ends in race.ranges.items() if used.get(key) == chosen.get(key)}
    is_kept = race.ranges.keys().isdisjoint(race.settings)
    facts = {"ranges": ranges, "terms": race.terms, "kept_defaults": is_kept}
    return replace(variant, spec=tuned, as_written=spec, tuning=facts if ranges else {})
