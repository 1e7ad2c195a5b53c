"""Users' Python files: loaded in the parent, and again from their text in every worker."""

import ast
import importlib.util
import inspect
import linecache
import sys
import traceback
import types
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cloudpickle

from optlearn.core.errors import InputError
from optlearn.core.files import read_limited
from optlearn.core.registry import REGISTRIES, Registry
from optlearn.core.seeds import digest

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

    files: tuple[PluginFile, ...]
    pickled: bytes  # what the calling program registered itself


class Plugins:
    """The plug-ins of one experiment. `close` takes back all that they registered."""

    def __init__(self) -> None:
        self.checksums: dict[str, str] = {}
        # For each checksum of a name, the one that the first release put in its keys.
        self.former_checksums: dict[str, str] = {}
        self._files: list[PluginFile] = []
        self._modules: dict[str, str] = {}  # name -> checksum
        self._origins: dict[tuple[str, str], str] = {}  # (kind, name) -> checksum

    def load(self, file: PluginFile) -> None:
        imported = getattr(sys.modules.get(file.path.stem), "__file__", None)
        if file in self._files or (imported and Path(imported).resolve() == file.path):
            return
        known, checksum = set(_names()), ""
        try:
            checksum = self._execute(file)
        except (Exception, SystemExit) as error:
            raise InputError(_explain(file, error)) from None
        finally:
            self._origins |= {name: checksum for name in _names() if name not in known}
        self._files.append(file)
        self.checksums[file.path.name] = checksum

    def checksum(self, registry: Registry, name: str) -> str | None:
        """A hash of the code behind a registered name, unless it is built in."""
        kind = next(kind for kind, each in REGISTRIES.items() if each is registry)
        if (kind, name) in self._origins:
            return self._origins[kind, name]
        if registry.is_built_in(name):
            return None
        factory = registry.factory(name)
        try:
            return _checksum(ast.parse(inspect.getsource(sys.modules[factory.__module__])))
        except (OSError, TypeError, KeyError):  # typed at a prompt or in a notebook
            return digest(cloudpickle.dumps(factory).hex())

    def bundle(self) -> PluginBundle:
        own = [
            (kind, name, REGISTRIES[kind].factory(name))
            for kind, name in _names()
            if (kind, name) not in self._origins
        ]
        return PluginBundle(tuple(self._files), cloudpickle.dumps(own))

    def unpack(self, bundle: PluginBundle) -> None:
        for kind, name, factory in cloudpickle.loads(bundle.pickled):
            if name not in REGISTRIES[kind].users_names():
                REGISTRIES[kind].register(name)(factory)
                self._origins[kind, name] = ""
        for file in bundle.files:
            self.load(file)

    def close(self) -> None:
        for kind, name in self._origins:
            REGISTRIES[kind].remove(name)
        for name in self._modules:
            del sys.modules[name]
        self._origins, self._modules = {}, {}

    def _execute(self, file: PluginFile) -> str:
        tree, name = ast.parse(file.source, str(file.path)), self._module_name(file)
        code = compile(tree, str(file.path), "exec", dont_inherit=True)
        helpers = [self._modules[module] for module in _imports(tree) if module in self._modules]
        self._modules[name] = digest(_checksum(tree), helpers)
        # Tracebacks then show their lines on a worker that has no such file.
        lines = importlib.util.decode_source(file.source).splitlines(keepends=True)
        linecache.cache[str(file.path)] = (len(file.source), None, lines, str(file.path))
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = str(file.path)
        exec(code, vars(module))
        return self._modules[name]

    def _module_name(self, file: PluginFile) -> str:
        """The file's stem, so that later plug-ins can import it, unless that hides a module."""
        stem = file.path.stem
        if stem.isidentifier() and stem not in sys.modules:
            found = importlib.util.find_spec(stem)
            if found is None or Path(found.origin or "").resolve() == file.path:
                return stem
        return f"optlearn_plugin_{digest(str(file.path), id(self))}"


def _names() -> Iterator[tuple[str, str]]:
    return (
        (kind, name) for kind, registry in REGISTRIES.items() for name in registry.users_names()
    )


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module


def _checksum(tree: ast.Module) -> str:
    """Comments, docstrings and layout do not count."""
    for node in ast.walk(tree):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return digest(ast.unparse(tree))


def _explain(file: PluginFile, error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(file.path)]
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and not lines:
        lines, cause = [error.lineno], f"SyntaxError: {error.msg}"
    if isinstance(error, ImportError) and (file.path.parent / f"{error.name}.py").exists():
        cause += f". List {error.name}.py under 'plugins', before this file"
    return f"the plug-in {file.path.name} failed{f' on line {lines[-1]}' if lines else ''}: {cause}"
