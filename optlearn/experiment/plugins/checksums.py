"""The checksum of the code behind a name that the user has registered."""

from collections.abc import Mapping
from typing import Any

import cloudpickle

from optlearn.base.code.modules import UserModules
from optlearn.base.code.reach import Reach
from optlearn.base.code.values import ValueHasher, import_path
from optlearn.base.digest import digest
from optlearn.core.registry import REGISTRIES
from optlearn.experiment.plugins.constants import SetConstant, set_constants

Registered = tuple[str, str]  # (kind, name)


class Checksums:
    def __init__(self, modules: UserModules, origins: Mapping[Registered, str]) -> None:
        """`origins` has the module of the plug-in file that registered a name, if one did."""
        self._modules = modules
        self._origins = origins
        self._own: dict[Registered, tuple[str, Reach]] = {}
        self.constants: dict[tuple[str, str], SetConstant] = {}

    def of(self, registered: Registered) -> str:
        return digest([(each, self._alone(each)[0]) for each in self._with_lookups(registered)])

    def reaches(self, registered: Registered) -> list[Reach]:
        return [self._alone(each)[1] for each in self._with_lookups(registered)]

    def may_run(self, registered: Registered, file: str, line: int) -> bool:
        statement = self._modules.statement_at(file, line)
        kept = (each for reach in self.reaches(registered) for each in reach.kept.values())
        return statement is None or any(statement in each for each in kept)

    def _with_lookups(self, registered: Registered) -> list[Registered]:
        """With the other names that its code may look up."""
        names = [registered]
        for each in names:
            for kind in sorted(self._alone(each)[1].looks_up):
                others = [(kind, name) for name in sorted(REGISTRIES[kind].users_names())]
                names += [other for other in others if other not in names]
        return names

    def _alone(self, registered: Registered) -> tuple[str, Reach]:
        if registered not in self._own:
            self._own[registered] = self._measure(registered)
        return self._own[registered]

    def _measure(self, registered: Registered) -> tuple[str, Reach]:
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
        return digest(live, values, reach.finish(root)), reach


def _live_digest(hasher: ValueHasher, value: Any) -> str:
    try:
        return hasher.digest(value)
    except RecursionError:
        return digest(cloudpickle.dumps(value).hex())
