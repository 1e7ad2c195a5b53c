"""Constants of the user's modules that the calling program has set, as in `simulator.LOAD = 3`.

A worker imports a module afresh, and would otherwise run on the value in the file.
"""

import ast
import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from optlearn.base.code.modules import UserModule
from optlearn.base.code.reach import Reach
from optlearn.base.code.statements import Statement, root_name
from optlearn.base.code.values import ValueHasher

_IMPORTED_AT = time.time()
_MUTATORS = (
    *("append", "extend", "insert", "pop", "popitem", "remove", "clear", "sort", "reverse"),
    *("update", "setdefault", "add", "discard"),
)


class SetConstant(NamedTuple):
    module: str
    name: str
    value: Any
    # False if the file has been edited since: the value may then be that of its older text.
    is_certain: bool


def set_constants(reach: Reach, hasher: ValueHasher) -> Iterator[SetConstant]:
    for module, kept in list(reach.kept.items()):
        live = vars(sys.modules[module.name]) if module.name in sys.modules else {}
        for name, written in _literals(module, kept):
            if name not in live or hasher.digest(live[name]) == hasher.digest(written):
                continue
            if not _changes_itself(module, name):
                is_certain = bool(module.path and module.path.stat().st_mtime < _IMPORTED_AT)
                yield SetConstant(module.name, name, live[name], is_certain)


def _literals(module: UserModule, kept: set[Statement]) -> Iterator[tuple[str, Any]]:
    for name, [first, *others] in module.binders.items():
        node = first.node
        if others or first not in kept or not first.is_inert:
            continue
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            try:
                value = ast.literal_eval(node.value)
            except (ValueError, TypeError):
                continue
            if value not in ([], {}):  # those are caches and logs
                yield name, value


def _changes_itself(module: UserModule, name: str) -> bool:
    """Then it is the module's own state, such as a counter, which a worker starts afresh."""
    for statement in module.statements:
        for node in ast.walk(statement.node):
            if isinstance(node, ast.Global) and name in node.names:
                return True
            if isinstance(node, ast.Attribute | ast.Subscript) and root_name(node) == name:
                is_mutator = isinstance(node, ast.Attribute) and node.attr in _MUTATORS
                if is_mutator or not isinstance(node.ctx, ast.Load):
                    return True
    return False
