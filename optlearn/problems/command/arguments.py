"""How values reach a program: where its command line or a template has `{name}`, and as JSON."""

import difflib
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import Typed, name_key
from optlearn.core.bits import PREFIX
from optlearn.core.space import Space
from optlearn.core.variables import Variables

OWN_FOLDER = "dir"

_MOST_SPELLINGS = 10_000
# Other braces, as in JSON or a line of awk, are the program's own.
_LIKE_A_NAME = r"[^\W\d][\w.-]*"
_LEADING_ZERO = re.compile(r"[-+]?0\d")  # JSON has no such number


def as_argument(value: Any) -> str:
    """A number keeps all its digits."""
    return value if isinstance(value, str) else json.dumps(value)


def _read(given: Any) -> Any:
    if isinstance(given, Mapping):
        return {key: _read(value) for key, value in given.items()}
    if isinstance(given, list):
        return list(map(_read, given))
    return given.value if isinstance(given, Typed) else given


class Arguments:
    """A choice or a fixed value that would reach the program in another spelling, as 3.1 for 3.10,
    is a word in `variables`, and so in every design."""

    def __init__(
        self, words: Sequence[str], variables: Mapping[str, Any], templates: Sequence[str] = ()
    ) -> None:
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
        # A template's other braces are all its own, as in ngspice's {{R1}*2}.
        self._in_template = re.compile(rf"\{{({known})\}}")
        self.named = {*used, *(name for t in templates for name in self._in_template.findall(t))}
        if templates:
            _require_passed(variables, self.named, templates)
        # For each variable that has such words, what they read as.
        self.kept_words: dict[str, dict[str, Any]] = {}
        self._typed_values: dict[str, dict[Any, str]] = {}  # ordered ones, which stay numbers
        self._choices: dict[str, list[Any]] = {}
        self.variables = {name: self._variable(name, given) for name, given in variables.items()}
        self.space = Space(checked := Variables(self.variables))
        self._bits = {name for name, each in checked.by_name.items() if each.size}

    def _variable(self, name: str, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return self._choice(name, given)
        settings = _read(given)
        for key, value in given.items():
            if name_key(key) == "choices" and isinstance(value, list | Typed):
                self._choices[name] = value if isinstance(value, list) else [value]
                settings[key] = [self._choice(name, each) for each in self._choices[name]]
            elif name_key(key) == "values" and isinstance(value, list):
                typed = (each for each in value if isinstance(each, Typed))
                self._typed_values[name] = {each.value: each.word for each in typed}
        return settings

    def _choice(self, name: str, given: Any) -> Any:
        if not isinstance(given, Typed) or given.word == as_argument(given.value):
            return _read(given)
        if name not in self.named and not _LEADING_ZERO.match(given.word):
            return given.value
        self.kept_words.setdefault(name, {})[given.word] = given.value
        return given.word

    def design(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A user's design, in which a choice is spelt as in `variables` or is the same number."""
        design = {}
        for name, value in given.items():
            choices = self._choices.get(name, [])
            same_word = [each for each in choices if repr(each) == repr(value)]
            same_number = [each for each in choices if _read(each) == _read(value)]
            matches = same_word or same_number
            design[name] = self._choice(name, matches[0]) if matches else _read(value)
            if name in self._bits and isinstance(value, Typed):
                design[name] = value.word
        return design

    def as_json(self, design: Mapping[str, Any]) -> str:
        """A kept word is again the number that it reads as, unless it has a leading zero."""
        values = dict(design)
        for name in self._bits & values.keys():
            values[name] = list(map(int, self._word(name, design)))
        for name, kept in self.kept_words.items():
            if design.get(name) in kept and not _LEADING_ZERO.match(design[name]):
                values[name] = kept[design[name]]
        return json.dumps(values)

    def is_fixed(self, word: str) -> bool:
        return not self._pattern.search(word)

    def spellings(self, choices: Mapping[str, Sequence[Any]]) -> Iterator[str]:
        """Each argument with each of these variables' choices, such as mesh_{size}.dat."""
        for word in self.words[1:]:
            names = {match[2] for match in self._pattern.finditer(word) if match[2] in choices}
            combinations = itertools.product(*(choices[name] for name in names))
            for values in itertools.islice(combinations, _MOST_SPELLINGS):
                spelt = word
                for name, value in zip(names, values, strict=True):
                    spelt = spelt.replace(f"{{{name}}}", self._word(name, {name: value}))
                yield spelt

    def filled(self, values: Mapping[str, Any]) -> list[str]:
        def fill(match: re.Match[str]) -> str:
            return match[1] or self._word(match[2], values)

        return [self._pattern.sub(fill, word) for word in self.words]

    def filled_template(self, values: Mapping[str, Any], text: str) -> str:
        return self._in_template.sub(lambda match: self._word(match[1], values), text)

    def _word(self, name: str, values: Mapping[str, Any]) -> str:
        if name in self._bits:
            return str(values[name]).removeprefix(PREFIX)
        return self._typed_values.get(name, {}).get(values[name], as_argument(values[name]))


def _require_passed(variables: Iterable[str], named: set[str], templates: Sequence[str]) -> None:
    """A misspelt name in a template would stay as it is, and the variable would do nothing."""
    for name in (each for each in variables if each not in named):
        others = {each for text in templates for each in re.findall(r"\{([^{}\n]{1,60})\}", text)}
        spellings = {each.lower(): each for each in sorted(others - named)}
        nearest = difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=0.5)
        hint = f". Is {{{spellings[nearest[0]]}}} meant for it?" if nearest else ""
        raise InputError(f"neither 'run' nor a template has {{{name}}} for that variable{hint}")
