"""Stores and reports get published, so they say nothing of where their owner keeps files."""

import os
import re
import sysconfig
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from optlearn.base.digest import digest

ELSEWHERE = ".../"

# The folders of a full path. Not those of a URL or a relative path, nor the strokes of kg/m/s.
_FOLDERS = re.compile(
    r"""(?<=File\ ")(?:[A-Za-z]:)?[/\\][^"\n]*[/\\]
    | (?:(?<=["'])|\A) /[^"'\n:,;]+/ (?=[^/"'\n:,;]*(?:["']|\Z))  # with spaces, if its end shows
    | (?:(?<![\w.~/<>)\]}*-])|(?<=-[A-Z])|(?<=file://)) (?:/[^\s/"':,;]+)+/
    | \b[A-Za-z]:\\+(?:[^\s\\"']+\\+)+""",
    re.VERBOSE,
)
# In a manifest: the names that runs are filed under, and the values that a design or class takes.
_NOT_PATHS = ("cells", "rivals", "label", "variables", "class_names", "bibtex")


def concealed(text: str, root: Path | None = None) -> str:
    """Paths start at the experiment's folder `root`, at a package or at ~. Others keep only their
    last part."""
    if "/" not in text and "\\" not in text:
        return text
    return _FOLDERS.sub(_last_part, _shortened(text, _known_folders(root, Path.home())))


def without_home(text: str) -> str:
    """For labels, which must stay distinct."""
    return _shortened(text, {str(Path.home()): "~"}) if os.sep in text else text


def concealed_facts(facts: Any, root: Path | None = None) -> Any:
    """A manifest, or any part of one."""
    return _each_text(facts, partial(concealed, root=root))


def without_paths(parts: Any) -> Any:
    """The parts of a key are only compared, so two paths must not become one."""
    return _each_text(parts, _hashed, kept=())


def _each_text(value: Any, change: Callable[[str], str], kept: tuple[str, ...] = _NOT_PATHS) -> Any:
    if isinstance(value, Mapping):
        changed = {k: v if k in kept else _each_text(v, change, kept) for k, v in value.items()}
        if "parts" in value and "facts" in value:
            changed["parts"] = without_paths(value["parts"])
        return changed
    if isinstance(value, list | tuple):
        return [_each_text(item, change, kept) for item in value]
    return change(value) if isinstance(value, str) else value


def _hashed(text: str) -> str:
    return digest(text) if _FOLDERS.search(text) else text


@cache
def _known_folders(root: Path | None, home: Path) -> dict[str, str]:
    """Each with what stands for it."""
    libraries = [Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")]
    known = {home: "~", **dict.fromkeys(libraries, ""), Path(__file__).parents[1]: "optlearn"}
    if root and root.resolve() not in home.resolve().parents:
        known[root] = ""
    return {str(form): short for path, short in known.items() for form in (path, path.resolve())}


def _shortened(text: str, folders: Mapping[str, str]) -> str:
    for folder in sorted(folders, key=len, reverse=True):
        if Path(folder).name:
            # Python doubles the backslashes of a path that it quotes.
            path = r"(?:(?<![\w.~])|(?<=-[A-Z]))" + re.escape(folder).replace(r"\\", r"\\+")
            text = text if folders[folder] else re.sub(path + r"[/\\]+", "", text)
            text = re.sub(path + r"(?![\w-]|\.\w)", folders[folder] or ".", text)
    return text


def _last_part(folders: re.Match[str]) -> str:
    """Text such as /api/v1/users is no path on any disk."""
    top = folders[0].split("/")[1] if folders[0].startswith("/") else ""
    is_frame = folders.string.endswith('File "', 0, folders.start())
    is_path = is_frame or top in ("", "home", "Users") or os.path.isdir(f"/{top}")  # noqa: PTH112
    return ELSEWHERE if is_path else folders[0]
