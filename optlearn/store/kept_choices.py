"""The file in which an experiment keeps the choices of `base.shared_choices`."""

import json
from collections.abc import Callable
from pathlib import Path

from optlearn.base.errors import InputError
from optlearn.base.files import replacing
from optlearn.base.shared_choices import Choice

CHOICES_FILE = "choices.json"


class KeptChoices:
    def __init__(self, folder: Path, notice: Callable[[str], None]) -> None:
        self._path, self._notice = folder / CHOICES_FILE, notice
        self._told: set[tuple[str, str]] = set()

    def settle(self, optimizer: str, name: str, proposal: Choice | None) -> Choice | None:
        """The choice that stands, if any does. The first proposal wins."""
        kept = self._read()
        if (optimizer, name) not in kept and proposal:
            kept[optimizer, name] = proposal
            rows = [{"optimizer": label, **each._asdict()} for (label, _), each in kept.items()]
            with replacing(self._path) as temporary:
                temporary.write_text(json.dumps(rows, indent=2) + "\n", encoding="utf-8")
        choice = kept.get((optimizer, name))
        if choice and choice.reason and (optimizer, name) not in self._told:
            self._told.add((optimizer, name))
            self._notice(f"{optimizer} uses the {name} '{choice.value}': {choice.reason}.")
        return choice

    def _read(self) -> dict[tuple[str, str], Choice]:
        if not self._path.exists():
            return {}
        try:
            rows = json.loads(self._path.read_text(encoding="utf-8"))
            return {(row.pop("optimizer"), row["name"]): Choice(**row) for row in rows}
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{self._path} is damaged: delete it to choose again") from None
