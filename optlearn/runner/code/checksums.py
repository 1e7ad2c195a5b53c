"""The checksum of the code behind a name that the user has registered."""

import ast
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import cloudpickle

from optlearn.core.digest import digest
from optlearn.core.registry import REGISTRIES
from optlearn.runner.code.constants import SetConstant, set_constants
from optlearn.runner.code.modules import UserModules
from optlearn.runner.code.reach import Reach
from optlearn.runner.code.statements import strip_docstrings
from optlearn.runner.code.values import ValueHasher, import_path

Registered = tuple[str, str]  # (kind, name)


class Checksums:
    def __init__(self, modules: UserModules, origins: Mapping[Registered, str]) -> None:
        """`origins` has the module of the plug-in file that registered a name, if one did."""
        self._modules = modules
        self._origins = origins
        self._own: dict[Registered, tuple[str, set[str]]] = {}
        self.constants: dict[tuple[str, str], SetConstant] = {}

    def of(self, registered: Registered) -> str:
        """With the code of the other names that it may look up."""
        names = [registered]
        for each in names:
            for kind in sorted(self._alone(each)[1]):
                others = [(kind, name) for name in sorted(REGISTRIES[kind].users_names())]
                names += [other for other in others if other not in names]
        return digest([(each, self._alone(each)[0]) for each in names])

    def _alone(self, registered: Registered) -> tuple[str, set[str]]:
        if registered not in self._own:
            self._own[registered] = self._measure(registered)
        return self._own[registered]

    def _measure(self, registered: Registered) -> tuple[str, set[str]]:
        kind, name = registered
        factory, root = REGISTRIES[kind].factory(name), self._origins.get(registered)
        reach, live = Reach(self._modules, name), None
        hasher, path = ValueHasher(reach), import_path(factory)
        if root:
            reach.load((root,))
        if path and self._modules.find(factory.__module__):
            reach.use(path)
            root = root or factory.__module__
        elif path or not root:  # a plug-in file makes its closures anew in each worker
            live = _live_digest(hasher, factory)
        reach.finish(root)
        found = list(set_constants(reach, hasher))
        self.constants |= {(each.module, each.name): each for each in found}
        values = {each.name: _live_digest(hasher, each.value) for each in found if each.is_certain}
        return digest(live, values, reach.finish(root)), reach.looks_up


def _live_digest(hasher: ValueHasher, value: Any) -> str:
    try:
        return hasher.digest(value)
    except RecursionError:
        return digest(cloudpickle.dumps(value).hex())


# The first release hashed whole files. Its stores are known by these, so they must never change.


def whole_file_checksum(source: bytes, earlier_files: Mapping[str, str]) -> str:
    tree = ast.parse(source)
    helpers = [earlier_files[module] for module in _imported(tree) if module in earlier_files]
    return digest(digest(ast.unparse(strip_docstrings(tree))), helpers)


def whole_module_checksum(factory: Callable[..., Any]) -> str:
    try:
        source = inspect.getsource(sys.modules[factory.__module__])
        return digest(ast.unparse(strip_docstrings(ast.parse(source))))
    except (OSError, TypeError, KeyError, AttributeError, SyntaxError):  # typed at a prompt
        return "none"


def _imported(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
