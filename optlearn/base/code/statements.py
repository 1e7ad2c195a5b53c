"""A module's top-level statements: what each defines and uses, and whether running it matters."""

import ast
import importlib.util
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from optlearn.base.settings import name_key

Dotted = tuple[str, ...]

_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef
_RUN_AS_SCRIPT = ("__name__ == '__main__'", "'__main__' == __name__")
# With these, merely defining a class runs the user's code.
_CLASS_HOOKS = ("__init_subclass__", "metaclass=")
# With these, code can reach a definition without naming it.
_REFLECTION = ("globals(", "vars()", "eval(", "exec(", "sys.modules", "__subclasses__")


class Import(NamedTuple):
    name: str  # that it binds, or "*"
    bound: Dotted  # what that name stands for: ("a",) after `import a.b`
    loaded: Dotted  # ("a", "b")


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    text: str  # without comments, docstrings and layout
    binds: frozenset[str]
    uses: frozenset[Dotted]
    imports: tuple[Import, ...]  # at any depth
    registers: frozenset[str]  # as `name_key` gives them
    # It does nothing but bind and register its names, so it only matters to those who use them.
    is_inert: bool

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_reflective(self) -> bool:
        return any(sign in self.text for sign in (*_REFLECTION, *_CLASS_HOOKS))


def strip_docstrings(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return tree


def read_statements(
    source: bytes, package: str, is_users: Callable[[str], bool]
) -> list[Statement]:
    """`is_users` tells the user's own top-level modules from libraries."""
    nodes = list(_top_level(strip_docstrings(ast.parse(source))))
    imports = [each for node in nodes for each in _imports(node, package)]
    own = {name for node in nodes if not _is_import(node) for name in _defined(node)}
    own |= {each.name for each in imports if is_users(each.loaded[0])}
    judge = _Effects(own, {each.name for each in imports if each.loaded[0] == "optlearn"})
    statements = []
    for node in nodes:
        text, imported = ast.unparse(node), tuple(_imports(node, package))
        binds = {each.name for each in imported} if _is_import(node) else set(_defined(node))
        is_inert = judge.is_inert(node) and not any(hook in text for hook in _CLASS_HOOKS)
        registers = frozenset(filter(None, map(judge.registered_name, _decorators(node))))
        uses = frozenset(_uses(node))
        statements.append(
            Statement(node, text, frozenset(binds), uses, imported, registers, is_inert)
        )
    return statements


def _is_import(node: ast.AST) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _top_level(tree: ast.Module) -> Iterator[ast.stmt]:
    """With one name to an import, and without the part that only a script runs."""
    for node in tree.body:
        if isinstance(node, ast.Import):
            yield from (ast.Import([alias]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (ast.ImportFrom(node.module, [alias], node.level) for alias in node.names)
        elif isinstance(node, ast.If) and ast.unparse(node.test) in _RUN_AS_SCRIPT:
            yield from node.orelse
        else:
            yield node


def _imports(statement: ast.stmt, package: str) -> Iterator[Import]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            for alias in node.names:
                path = tuple(alias.name.split("."))
                yield Import(alias.asname or path[0], path if alias.asname else path[:1], path)
        elif isinstance(node, ast.ImportFrom):
            try:
                module = importlib.util.resolve_name(
                    "." * node.level + (node.module or ""), package
                )
            except ImportError:  # it fails when it is run, too
                continue
            for alias in node.names:
                path = (*module.split("."), *([alias.name] if alias.name != "*" else []))
                yield Import(alias.asname or alias.name, path, path)


def _defined(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _FUNCTIONS | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    else:
        for child in ast.iter_child_nodes(node):
            yield from _defined(child)


def _uses(statement: ast.stmt) -> Iterator[Dotted]:
    """Names with their attributes. Local names and words in quotes count too, to be safe."""
    stack: list[tuple[ast.AST, Dotted]] = [(statement, ())]
    while stack:
        node, attributes = stack.pop()
        if isinstance(node, ast.Attribute):
            stack.append((node.value, (node.attr, *attributes)))
        elif isinstance(node, ast.Name):
            yield (node.id, *attributes)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            words = tuple(node.value.split("."))
            yield from [words] if all(map(str.isidentifier, words)) else []
        else:
            stack += [(child, ()) for child in ast.iter_child_nodes(node)]


def root_name(node: ast.AST) -> str | None:
    """`a` of `a.b(c)[d]`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def _decorators(node: ast.stmt) -> list[ast.expr]:
    """Also one that is applied by hand, as in `register_problem("mine")(f)`."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return [node.value.func]
    return node.decorator_list if isinstance(node, _FUNCTIONS | ast.ClassDef) else []


def _calls(*nodes: ast.AST | None) -> list[ast.Call]:
    return [each for node in nodes if node for each in ast.walk(node) if isinstance(each, ast.Call)]


@dataclass(frozen=True)
class _Effects:
    own: set[str]  # the names behind which the user's code may stand
    ours: set[str]  # those imported from optlearn

    def registered_name(self, decorator: ast.expr) -> str | None:
        match decorator:
            case ast.Call(args=[ast.Constant(str(name))]) if root_name(decorator) in self.ours:
                return name_key(name)
        return None

    def is_inert(self, node: ast.stmt, in_class: bool = False) -> bool:
        match node:
            case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant()):
                return True
            case ast.Assign(targets=[ast.Name()]) | ast.AnnAssign(target=ast.Name()):
                # A class's fields are declared by calls. Any other call may have an effect.
                return self._are_quiet(_calls(node)) if in_class else not _calls(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return self._are_quiet([*node.decorator_list, *_calls(node.args)])
            case ast.ClassDef():
                members = all(self.is_inert(each, in_class=True) for each in node.body)
                return members and self._are_quiet([*node.decorator_list, *_calls(*node.bases)])
            case ast.Expr(ast.Call(func=decorator, args=arguments)):
                return bool(self.registered_name(decorator)) and not _calls(*arguments)
        return False

    def _are_quiet(self, calls: list[ast.expr] | list[ast.Call]) -> bool:
        """Whether they run none of the user's code, and draw from no shared random stream."""
        for call in [*calls, *_calls(*calls)]:
            text = ast.unparse(call.func if isinstance(call, ast.Call) else call)
            if root_name(call) in self.own or "random" in text:
                return False
            if "register" in text and not self.registered_name(call):
                return False
        return True
