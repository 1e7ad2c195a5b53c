"""Machine code on disk, in the folder that numba would use, under a name that says what made it.

A file is called `module.source.function.host.code.variant.kernel`: all but the module and the
function are fingerprints. Processes that miss the same file share a lock, so only one compiles.

numba's own cache is unsafe among processes, whatever its locator. It numbers its files without a
lock and lists each before writing it, so a worker can load older code, or that of other types.
"""

import gc
import pickle
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from numba.core import config, serialize, sigutils
from numba.core.caching import CompileResultCacheImpl, NullCache

from optlearn.machine import CompiledElsewhere, compile_observers, waits
from optlearn.machine.fingerprint import (
    closed_over,
    code_fingerprint,
    file_fingerprint,
    fingerprint,
)
from optlearn.machine.linking import offer

# Seconds to wait for another process, which may have been suspended, before compiling too.
_PATIENCE = 180


class _Name(NamedTuple):
    module: str
    source: str  # the defining file
    function: str
    host: str  # Python and the processor: several may share a folder
    code: str  # all that the function reaches
    variant: str  # argument types, options and closed-over values

    def supersedes(self, other: "_Name") -> bool:
        if (self.module, self.function, self.host) == (other.module, other.function, other.host):
            return self.code != other.code
        return self.module == other.module and self.source != other.source


def attach_cache(compiled: Any, function: Any, options: Mapping[str, Any]) -> None:
    """Give a numba dispatcher or C function this cache in place of numba's own."""
    compiled._cache = _KernelCache(function, options, compiled._compiler)


class _KernelCache(NullCache):
    def __init__(self, function: Any, options: Mapping[str, Any], compiler: Any) -> None:
        self._function, self._options, self._compiler = function, options, compiler
        self._source = Path(function.__code__.co_filename)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with _collector_paused():
            context.refresh()
            result = self._load_or_compile(signature, context)
        offer(self._function, result)
        return result

    def _load_or_compile(self, signature: Any, context: Any) -> Any:
        """numba would compile a missing kernel, but the lock must span compiling and saving."""
        if self._storage is None:
            _announce()
            return self._compile(signature)
        name = self._name(signature, context)
        path = Path(self._storage.locator.get_cache_path(), ".".join([*name, "kernel"]))
        if result := self._load(path, context):
            return result
        _announce()
        with _lock(path.with_suffix(".lock")):
            if result := self._load(path, context):
                return result
            result = self._compile(signature)
            with suppress(OSError):  # a full disk costs only time
                self._save(path, result)
                self._remove_stale(path.parent, name)
            return result

    @cached_property
    def _storage(self) -> Any:
        with suppress(RuntimeError):  # neither the install nor the home folder can hold a cache
            return CompileResultCacheImpl(self._function)
        return None

    def _name(self, signature: Any, context: Any) -> _Name:
        function, switches = self._function, (config.BOUNDSCHECK, int(config.OPT))
        types = sigutils.normalize_signature(signature)
        return _Name(
            module=self._source.stem.replace(".", "_"),
            source=file_fingerprint(str(self._source)),
            function=function.__name__.strip("<>"),
            host=fingerprint(sys.implementation.cache_tag, context.codegen().magic_tuple()),
            code=code_fingerprint(function),
            variant=fingerprint(types, self._options, closed_over(function), switches),
        )

    def _compile(self, signature: Any) -> Any:
        return self._compiler.compile(*sigutils.normalize_signature(signature))

    def _load(self, path: Path, context: Any) -> Any:
        try:
            callees, payload = pickle.loads(path.read_bytes())
            for callee in callees:
                callee.load()
        except Exception:  # missing, damaged, or naming a class or a symbol that has moved
            return None
        return self._storage.rebuild(context, payload)

    def _save(self, path: Path, result: Any) -> None:
        if self._storage.check_cachable(result):
            unfinished = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
            content = result.library.callees, self._storage.reduce(result)
            unfinished.write_bytes(serialize.dumps(content))
            unfinished.replace(path)

    def _remove_stale(self, folder: Path, name: _Name) -> None:
        """What older code left: of this kernel, of its file, and of files that are gone."""
        modules = {name.module, *(path.stem for path in self._source.parent.glob("*.py"))}
        for path in folder.iterdir():
            fields = path.name.split(".")[:-1]
            is_ours = len(fields) == len(name) and path.suffix != ".pyc"
            if is_ours and (name.supersedes(_Name(*fields)) or fields[0] not in modules):
                path.unlink(missing_ok=True)


def _announce() -> None:
    for observer in compile_observers:
        observer()


@contextmanager
def _lock(path: Path) -> Iterator[None]:
    """A lock among processes, if one can be had. It ends with its holder, even a killed one."""
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):  # a file system without locks
            try:
                lock = FileLock(path, fallback_to_soft=False)
                held.enter_context(lock.acquire(timeout=_PATIENCE if waits.get() else 0))
            except Timeout:
                if not waits.get():
                    raise CompiledElsewhere from None
        yield
    with suppress(OSError):
        path.unlink()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes millions of objects, which the collector would walk again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
