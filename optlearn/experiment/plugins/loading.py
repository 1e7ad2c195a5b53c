"""Users' Python files: loaded in the parent, and again from their text in every worker."""

import importlib
import importlib.util
import linecache
import sys
import traceback
import types
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import cloudpickle

from optlearn.base.code.modules import UserModules
from optlearn.base.digest import digest
from optlearn.base.errors import InputError
from optlearn.base.evidence.states import source_digest
from optlearn.base.files import read_limited
from optlearn.core.registry import REGISTRIES, Registry
from optlearn.experiment.plugins.checksums import Checksums, Registered

MAX_BYTES = 10 * 2**20


@dataclass(frozen=True)
class PluginFile:
    path: Path
    source: bytes

    @classmethod
    def read(cls, path: Path) -> "PluginFile":
        source = read_limited(path, MAX_BYTES, f"the plug-in {path}")
        return cls(path.resolve(), source)


@dataclass(frozen=True)
class PluginBundle:
    """What a worker needs to know the same names as the parent."""

    imported: tuple[PluginFile, ...]  # listed files that the calling program had imported
    pickled: bytes  # what it registered itself
    files: tuple[PluginFile, ...]
    constants: bytes  # pickled: those that it set in its modules
    is_empty: bool


class Plugins:
    """The plug-ins of one experiment. `close` takes back all that they registered."""

    def __init__(self) -> None:
        self.checksums: dict[str, str] = {}  # of each file, and the version of each library
        self.asked: dict[str, Registered] = {}  # the names whose checksums are in keys
        self._notices: list[str] = []
        self._imported: list[PluginFile] = []
        self._files: list[PluginFile] = []
        self._executed: list[str] = []  # modules
        self._origins: dict[Registered, str] = {}  # -> module
        self._modules = UserModules()
        self.code = Checksums(self._modules, self._origins)

    def load(self, file: PluginFile) -> None:
        if file in self._files or file in self._imported:
            return
        name, known = file.path.stem, set(_names())
        imported = getattr(sys.modules.get(name), "__file__", None)
        try:
            if imported and Path(imported).resolve() == file.path:
                self._imported.append(file)
            else:
                self._execute(file, name := self._module_name(file))
        except (Exception, SystemExit) as error:
            raise InputError(_explain(file, error)) from None
        finally:
            self._origins |= {each: name for each in _names() if each not in known}
        self.checksums[file.path.name] = source_digest(file.source)
        self._modules.add_listed(name, file.path, file.source)

    def checksum(self, registry: Registry, name: str) -> str | None:
        """A hash of the code behind a registered name, unless it is built in."""
        if registry.is_built_in(name):
            return None
        kind = next(kind for kind, each in REGISTRIES.items() if each is registry)
        checksum = self.code.of((kind, name))
        self.asked[checksum] = kind, name
        return checksum

    def note(self, *notices: str) -> None:
        self._notices += [each for each in notices if each not in self._notices]

    @property
    def notices(self) -> list[str]:
        """What looks wrong in the code that has been asked about."""
        return self._notices + [
            f"{each.module}.{each.name} has another value in this process than in its file, "
            "which was edited meanwhile. The runs use the file's."
            for each in self.code.constants.values()
            if not each.is_certain
        ]

    def bundle(self) -> PluginBundle:
        own = [
            (kind, name, REGISTRIES[kind].factory(name))
            for kind, name in _names()
            if (kind, name) not in self._origins
        ]
        constants = [each for each in self.code.constants.values() if each.is_certain]
        return PluginBundle(
            tuple(self._imported),
            cloudpickle.dumps(own),
            tuple(self._files),
            cloudpickle.dumps(constants),
            is_empty=not any(_names()),
        )

    def unpack(self, bundle: PluginBundle) -> None:
        for file in bundle.imported:
            self.load(file)
        for kind, name, factory in cloudpickle.loads(bundle.pickled):
            if name not in REGISTRIES[kind].users_names():
                REGISTRIES[kind].register(name)(factory)
                self._origins[kind, name] = ""
        for file in bundle.files:
            self.load(file)
        for each in cloudpickle.loads(bundle.constants):
            setattr(importlib.import_module(each.module), each.name, each.value)

    def close(self) -> None:
        for kind, name in self._origins:
            REGISTRIES[kind].remove(name)
        for name in self._executed:
            del sys.modules[name]
        self._origins.clear()
        self._executed.clear()

    def _execute(self, file: PluginFile, name: str) -> None:
        code = compile(file.source, str(file.path), "exec", dont_inherit=True)
        self._executed.append(name)
        # Tracebacks then show their lines on a worker that has no such file.
        lines = importlib.util.decode_source(file.source).splitlines(keepends=True)
        linecache.cache[str(file.path)] = (len(file.source), None, lines, str(file.path))
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = str(file.path)
        exec(code, vars(module))
        self._files.append(file)

    def _module_name(self, file: PluginFile) -> str:
        """The file's stem, so that later plug-ins can import it, unless that hides a module."""
        stem = file.path.stem
        if stem.isidentifier() and stem not in sys.modules:
            found = importlib.util.find_spec(stem)
            if found is None or Path(found.origin or "").resolve() == file.path:
                return stem
        return f"optlearn_plugin_{digest(str(file.path), id(self))}"


@contextmanager
def loaded_plugins(paths: Iterable[Path] = ()) -> Iterator[Plugins]:
    with closing(Plugins()) as plugins:
        for path in paths:
            plugins.load(PluginFile.read(path))
        yield plugins


def _names() -> Iterator[Registered]:
    return (
        (kind, name) for kind, registry in REGISTRIES.items() for name in registry.users_names()
    )


def _explain(file: PluginFile, error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(file.path)]
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and not lines:
        lines, cause = [error.lineno], f"SyntaxError: {error.msg}"
    if isinstance(error, ImportError) and (file.path.parent / f"{error.name}.py").exists():
        cause += f". List {error.name}.py under 'plugins', before this file"
    return f"the plug-in {file.path.name} failed{f' on line {lines[-1]}' if lines else ''}: {cause}"
