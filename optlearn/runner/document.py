"""YAML as people type it, read into dicts and lists that remember where each item stood."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import yaml

from optlearn.core.errors import InputError
from optlearn.core.files import read_limited
from optlearn.core.settings import name_key

MAX_BYTES = 2**20
MAX_DEPTH = 20
MAX_VALUES = 200_000

_TAG = "tag:yaml.org,2002:"
_TEXT_KEYS = ("label", "baseline", "note")  # `label: 1.10` is not the number 1.1
# YAML 1.1 reads `4e-4` as text, `no` as false and `010` as eight. These are 1.2's rules.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]+(_[0-9]+)*",
    "float": r"[-+]?([0-9]+(_[0-9]+)*\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}


class Section(dict[str, Any]):
    """A mapping, with the place (file and line) of each key."""

    def __init__(self) -> None:
        self.places: dict[str, str] = {}

    def put(self, key: str, value: Any, place: str) -> None:
        self[key], self.places[key] = value, place

    def find(self, name: str) -> str | None:
        """The key that spells this name, in whatever case."""
        return next((key for key in self if name_key(key) == name_key(name)), None)

    def copy(self) -> "Section":
        twin = Section()
        for key, value in self.items():
            twin.put(key, adopt(value, self.places[key]), self.places[key])
        return twin


class Items(list[Any]):
    """A list, with the place of each item."""

    def __init__(self) -> None:
        self.places: list[str] = []

    def put(self, value: Any, place: str) -> None:
        self.append(value)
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
        items = Items()
        for item, at in zip(value, getattr(value, "places", [place] * len(value)), strict=True):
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
    document = parse(content, f"{path}, line {{}}")
    if not isinstance(document, Section) or not document:
        found = "is not a mapping" if document else "is empty"
        raise InputError(f"{path} {found}: it needs 'optimizers', and 'problems' or 'datasets'")
    return document


def parse(content: bytes | str, place: str) -> Any:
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
        raise InputError(f"{where}: byte {error.position} is not text: save it as UTF-8") from None


def _at(place: str, mark: Any) -> str:
    return f"{place[:-2]}{mark.line + 1}" if place.endswith("line {}") else place


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[Any] = {  # type: ignore[misc]
        None: [(_TAG + tag, re.compile(f"(?:{form})$")) for tag, form in _SCALARS.items()]
    }

    def __init__(self, content: bytes | str, place: str) -> None:
        super().__init__(content)
        self._place = place
        self._depth = 0
        self._values = 0

    def read(self) -> Any:
        node = self.get_single_node()
        return None if node is None else self._convert(node)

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
            return readers[node.tag.removeprefix(_TAG)](node.value)
        except (KeyError, ValueError):
            raise self._refusal(node, f"cannot read '{node.value[:40]}' as {node.tag}") from None

    def _section(self, node: yaml.MappingNode) -> Section:
        section, lines = Section(), dict[str, int]()
        merged: list[tuple[Any, str]] = []
        for key, child in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refusal(key, "a key must be a name")
            if key.tag == _TAG + "merge":
                merged += listed(self._convert(child), "")
                continue
            name = name_key(key.value)
            if name in lines:
                raise self._refusal(key, f"'{key.value}' is already given on line {lines[name]}")
            lines[name] = key.start_mark.line + 1
            is_text = name in _TEXT_KEYS and isinstance(child, yaml.ScalarNode)
            value = (child.value or None) if is_text else self._convert(child)
            section.put(key.value, value, self._where(key))
        for base, _ in merged:
            if not isinstance(base, Section):
                raise self._refusal(node, "'<<' merges mappings only")
            for name, value in base.items():
                if name_key(name) not in lines and name not in section:
                    section.put(name, value, base.places[name])
        return section
