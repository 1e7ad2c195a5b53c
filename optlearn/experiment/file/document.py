"""YAML as people type it, read into dicts and lists that remember where each item stood."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import yaml

from optlearn.base.errors import InputError
from optlearn.base.files import read_limited
from optlearn.base.settings import Typed, name_key
from optlearn.base.text import as_text

MAX_BYTES = 2**20
MAX_DEPTH = 20
MAX_VALUES = 200_000

_TAG = "tag:yaml.org,2002:"
TEXT_KEYS = ("label", "baseline", "note")  # `label: 1.10` is not the number 1.1
_OTHER_SPACES = "\u00a0\u2007\u202f"
# No YAML has a line that starts so.
_MARKDOWN_FENCE = re.compile(r"^(```|~~~)[`~]*[ \t]*\w*[ \t]*(?=\r?$)", re.MULTILINE)
# YAML 1.1 reads `4e-4` as text, `no` as false and `010` as eight. These are 1.2's rules.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]+(_[0-9]+)*",
    "float": r"[-+]?([0-9]+(_[0-9]+)*\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}


class Section(dict[str, Any]):
    """A mapping, with the place (file and line) of each key, and its value as it was typed."""

    def __init__(self) -> None:
        self.places: dict[str, str] = {}
        self.typed: dict[str, Any] = {}

    def put(self, key: str, value: Any, place: str) -> None:
        self.typed[key], self.places[key] = value, place
        if isinstance(value, Typed):
            value = value.word if name_key(key) in TEXT_KEYS else value.value
        self[key] = value

    def find(self, name: str) -> str | None:
        """The key that spells this name, in whatever case."""
        if name in self:
            return name
        return next((key for key in self if name_key(key) == name_key(name)), None)

    def copy(self) -> "Section":
        twin = Section()
        for key in self:
            twin.put(key, adopt(self.typed[key], self.places[key]), self.places[key])
        return twin


class Items(list[Any]):
    """A list, with the place of each item, and the item as it was typed."""

    def __init__(self) -> None:
        self.places: list[str] = []
        self.typed: list[Any] = []

    def put(self, value: Any, place: str) -> None:
        self.append(value.value if isinstance(value, Typed) else value)
        self.typed.append(value)
        self.places.append(place)


class _Located(InputError):
    pass


@contextmanager
def located(*places: str) -> Iterator[None]:
    """Say where bad input stands, unless an inner block has said it more exactly."""
    try:
        yield
    except _Located:
        raise
    except InputError as error:
        raise _Located(": ".join(filter(None, [*places, str(error)]))) from None


def adopt(value: Any, place: str) -> Any:
    """A copy of Python's dicts and lists as sections and items."""
    if isinstance(value, Section):
        return value.copy()
    if isinstance(value, Mapping):
        section = Section()
        for key, item in value.items():
            section.put(str(key), adopt(item, place), place)
        return section
    if isinstance(value, list | tuple | range):
        items, places = Items(), getattr(value, "places", [place] * len(value))
        for item, at in zip(getattr(value, "typed", value), places, strict=True):
            items.put(adopt(item, at), at)
        return items
    return value


def listed(value: Any, place: str) -> list[tuple[Any, str]]:
    """The items of a list with their places. A lone value is a list of one."""
    if isinstance(value, Items):
        return list(zip(value, value.places, strict=True))
    return [] if value is None else [(value, place)]


def read_document(path: Path) -> Section:
    content = read_limited(path, MAX_BYTES, f"the experiment file {path}")
    with located(str(path)):
        text = as_text(content, "save it as UTF-8")
    document = parse(_MARKDOWN_FENCE.sub("", text), f"{path}, line {{}}")
    if not isinstance(document, Section) or not document:
        found = "is not a mapping" if document else "is empty"
        raise InputError(f"{path} {found}: it needs 'problems' or 'datasets'")
    return document


def parse(content: str, place: str) -> Any:
    """`place` names the text in messages; a final `{}` in it stands for the line."""
    try:
        return _Loader(content, place).read()
    except yaml.MarkedYAMLError as error:
        cause = ", ".join(filter(None, [error.context, error.problem]))
        if "\\t" in cause:
            cause = "a tab cannot indent or separate in YAML: use spaces"
        raise InputError(f"{_at(place, error.problem_mark)}: {cause}") from None
    except yaml.reader.ReaderError as error:
        where = place.removesuffix(", line {}")
        raise InputError(f"{where}: character {error.position + 1} is a control code") from None


def _at(place: str, mark: Any) -> str:
    return f"{place[:-2]}{mark.line + 1}" if place.endswith("line {}") else place


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[Any] = {  # type: ignore[misc]
        None: [(_TAG + tag, re.compile(f"(?:{form})$")) for tag, form in _SCALARS.items()]
    }

    def __init__(self, content: str, place: str) -> None:
        super().__init__(content)
        self._place = place
        self._depth = 0
        self._values = 0

    def read(self) -> Any:
        node = self.get_single_node()
        return None if node is None else self._convert(node)

    def peek(self, index: int = 0) -> str:
        """Pasted text has no-break spaces. They separate as spaces do, and stay inside a value."""
        character = super().peek(index)
        return " " if character in _OTHER_SPACES else character

    def compose_node(self, parent: Any, index: Any) -> Any:
        with self._deeper(self.peek_event()):
            return super().compose_node(parent, index)

    @contextmanager
    def _deeper(self, node: Any) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._refusal(node, f"nested deeper than the limit of {MAX_DEPTH} levels")
        yield
        self._depth -= 1

    def _refusal(self, node: Any, cause: str) -> InputError:
        return InputError(f"{self._where(node)}: {cause}")

    def _where(self, node: Any) -> str:
        return _at(self._place, node.start_mark)

    def _convert(self, node: yaml.Node) -> Any:
        self._values += 1
        if self._values > MAX_VALUES:
            raise self._refusal(node, f"over the limit of {MAX_VALUES:,} values, aliases expanded")
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node)
        with self._deeper(node):
            if isinstance(node, yaml.MappingNode):
                return self._section(node)
            items = Items()
            for child in node.value:
                items.put(self._convert(child), self._where(child))
            return items

    def _scalar(self, node: yaml.ScalarNode) -> Any:
        readers: dict[str, Any] = {
            "str": str,
            "int": int,
            "float": float,
            "bool": lambda text: text.lower() == "true",
            "null": lambda _: None,
        }
        try:
            value = readers[node.tag.removeprefix(_TAG)](node.value)
        except (KeyError, ValueError):
            raise self._refusal(node, f"cannot read '{node.value[:40]}' as {node.tag}") from None
        return Typed(node.value, value) if node.value and not isinstance(value, str) else value

    def _section(self, node: yaml.MappingNode) -> Section:
        section, lines = Section(), dict[str, int]()
        merged: list[tuple[Any, str]] = []
        for key, child in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refusal(key, "a key must be a name")
            if key.tag == _TAG + "merge":
                merged += listed(self._convert(child), "")
                continue
            if (name := key.value) in lines:
                raise self._refusal(key, f"'{name}' is already given on line {lines[name]}")
            lines[name] = key.start_mark.line + 1
            section.put(name, self._convert(child), self._where(key))
        for base, _ in merged:
            if not isinstance(base, Section):
                raise self._refusal(node, "'<<' merges mappings only")
            for name in base:
                if name not in section:
                    section.put(name, base.typed[name], base.places[name])
        return section
