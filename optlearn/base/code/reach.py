"""The statements of the user's modules that can affect one registered name. In doubt, they can."""

import ast
import sys
from collections.abc import Iterator
from typing import Any

from optlearn.base.code.modules import UserModule, UserModules, is_installed
from optlearn.base.code.statements import Dotted, Import, Statement
from optlearn.base.settings import name_key

# `from .f import f` in a package would lengthen a path for ever.
_MAX_PATH = 12
# Through these of our names, code can use any registered name of a kind.
_LOOKUPS = {
    "problem": "problems",
    "PROBLEMS": "problems",
    "minimize": "optimizers",
    "OPTIMIZERS": "optimizers",
}


class Reach:
    def __init__(self, modules: UserModules, registered: str) -> None:
        self._modules = modules
        self._registered = name_key(registered)
        self.kept: dict[UserModule, set[Statement]] = {}
        self.looks_up: set[str] = set()  # kinds of registered names
        self.packages: set[str] = set()  # installed ones
        self._seen: set[tuple[UserModule, Dotted]] = set()
        self._waiting: list[tuple[UserModule, Statement]] = []

    def load(self, path: Dotted) -> None:
        """Count what importing these modules does."""
        for length in range(1, len(path) + 1):
            if (module := self._modules.find(".".join(path[:length]))) is None:
                return
            self._enter(module)

    def use(self, path: Dotted) -> None:
        """Count a whole module, or one of its attributes."""
        if path[0] == "optlearn":
            self.looks_up.update(_LOOKUPS[name] for name in path if name in _LOOKUPS)
        elif module := self._modules.find(path[0]):
            self._use_in(module, path[1:])
        elif path[0] not in (*sys.stdlib_module_names, "__main__") and is_installed(path[0]):
            self.packages.add(path[0])

    def finish(self, root: str | None) -> list[Any]:
        """All that was reached. The module `root` goes unnamed, so that its file can be renamed."""
        while self._waiting:
            while self._waiting:
                self._follow(*self._waiting.pop())
            if any(each.is_reflective for kept in self.kept.values() for each in kept):
                for module in list(self.kept):
                    self._use_in(module, ())
        return sorted(self._statements(root))

    def texts(self) -> Iterator[str]:
        """All that stands in quotes."""
        for statement in (each for kept in self.kept.values() for each in kept):
            for node in ast.walk(statement.node):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    yield node.value

    def _statements(self, root: str | None) -> Iterator[tuple[str, list[str]]]:
        for module, kept in self.kept.items():
            texts = [each.text for each in module.statements if each in kept]
            if texts := [module.opaque] if module.opaque else texts:
                yield "" if module.name == root else module.name, texts

    def _enter(self, module: UserModule) -> None:
        if module in self.kept:
            return
        self.kept[module] = set()
        for statement in module.statements:
            if not statement.is_inert or self._registered in statement.registers:
                self._keep(module, statement)
            elif statement.is_import:
                for each in statement.imports:
                    self.load(each.loaded)

    def _keep(self, module: UserModule, statement: Statement) -> None:
        if statement not in self.kept[module]:
            self.kept[module].add(statement)
            self._waiting.append((module, statement))

    def _follow(self, module: UserModule, statement: Statement) -> None:
        for path in statement.uses:
            self._use_name(module, path)
            if "import_module" in statement.text or "__import__" in statement.text:
                self.use(path)
        if not statement.is_import:
            for each in statement.imports:
                self.use(each.loaded)

    def _use_in(self, module: UserModule, path: Dotted) -> None:
        self._enter(module)
        if path:
            self._use_name(module, path)
            if child := self._modules.find(f"{module.name}.{path[0]}"):
                self._use_in(child, path[1:])
        elif (module, ()) not in self._seen:
            self._seen.add((module, ()))
            for statement in module.statements:
                self._keep(module, statement)
                for each in statement.imports:
                    self.use(each.loaded)

    def _use_name(self, module: UserModule, path: Dotted) -> None:
        if (module, path) in self._seen or len(path) > _MAX_PATH:
            return
        self._seen.add((module, path))
        # A module's own `__getattr__` may stand in for any name.
        for name in (path[0], "*", "__getattr__"):
            for statement in module.binders.get(name, ()):
                self._keep(module, statement)
                for each in statement.imports if statement.is_import else ():
                    self.use(_through(each, path))


def _through(imported: Import, path: Dotted) -> Dotted:
    if imported.name == "*":
        return (*imported.bound, *path)
    return (*imported.bound, *path[1:]) if path[1:] else imported.loaded
