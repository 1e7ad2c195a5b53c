"""A command line with `{name}` where a variable's value goes. No shell ever reads it."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from optlearn.core.errors import InputError, unknown

OWN_FOLDER = "dir"

# Other braces, as in JSON or a line of awk, are the program's own.
_LIKE_A_NAME = r"[^\W\d][\w.-]*"


def as_argument(value: Any) -> str:
    """A number keeps all its digits."""
    return value if isinstance(value, str) else json.dumps(value)


class Arguments:
    def __init__(self, words: Sequence[str], variables: Collection[str]) -> None:
        if OWN_FOLDER in variables:
            raise InputError(f"no variable can be called '{OWN_FOLDER}': that is the call's folder")
        if not words or not words[0]:
            raise InputError("'run' needs a program, as in [python, beam.py, \"{width}\"]")
        names = [*variables, OWN_FOLDER]
        known = "|".join(map(re.escape, names))
        name = f"{known}|{_LIKE_A_NAME}"
        self._pattern = re.compile(rf"\{{(\{{(?:{name})\}})\}}|\{{({name})\}}")
        self.words = words
        used = [match[2] for word in words for match in self._pattern.finditer(word) if match[2]]
        for missing in (each for each in used if each not in names):
            raise InputError(
                f"'run' has {{{missing}}}: {unknown('variable', missing, names)} "
                f"To pass the braces themselves, write {{{{{missing}}}}}"
            )
        if formatted := re.search(rf"\{{(?:{known}):[\d.]*[defg]\}}", " ".join(words)):
            raise InputError(f"'run' has {formatted[0]}: a value takes no format, only its name")
        self.needs_folder = OWN_FOLDER in used

    def is_fixed(self, word: str) -> bool:
        return not self._pattern.search(word)

    def filled(self, values: Mapping[str, Any]) -> list[str]:
        def fill(match: re.Match[str]) -> str:
            return match[1] or as_argument(values[match[2]])

        return [self._pattern.sub(fill, word) for word in self.words]
