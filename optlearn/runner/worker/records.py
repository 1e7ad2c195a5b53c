"""A run's ending as a record for the store."""

import importlib.metadata
import platform
import traceback
from functools import cache
from pathlib import Path
from typing import Any

from optlearn.base.errors import InputError
from optlearn.base.version import __version__
from optlearn.core.run import Outcome
from optlearn.experiment.runs import Run
from optlearn.store.columns import FIELDS, Record
from optlearn.store.packing import pack_array, pack_artifacts, to_json


def success(run: Run, outcome: Outcome) -> Record:
    measures = {name: getattr(outcome, name) for name in FIELDS if hasattr(outcome, name)}
    return Record(
        run.id,
        _terms(run) | measures | {"status": "ok", "stop": _storable(outcome.stop)},
        notes=to_json(outcome.notes),
        point=pack_array(outcome.point),
        trace=pack_array(outcome.trace),
        artifacts=pack_artifacts(outcome.artifacts),
    )


def failure(run: Run, text: str, seconds: float | None = None, **spent: float) -> Record:
    fields = _terms(run) | spent | {"status": "failed", "seconds": seconds}
    return Record(run.id, fields, traceback=_storable(text.strip()))


def traceback_text(error: BaseException) -> str:
    """With the whole message on its last line."""
    *frames, last = traceback.format_exception(error)
    last = str(error) if isinstance(error, InputError) else last
    return "".join(frames) + " ".join(last.split())


def _terms(run: Run) -> dict[str, Any]:
    return {"seed": run.seed, "budget": run.pair.stop.budget}


def _storable(text: str) -> str:
    """A file name that is not UTF-8 comes with surrogates, which SQLite refuses."""
    return text.encode(errors="backslashreplace").decode()


@cache
def environment() -> dict[str, str]:
    libraries = ("numpy", "scipy", "numba", "tensorflow")
    return {
        "optlearn": __version__,
        "python": platform.python_version(),
        **{name: _installed_version(name) for name in libraries},
        "system": f"{platform.system()} {platform.machine()}",
        "processor": _processor(),
    }


def _installed_version(name: str) -> str:
    return next((each.version for each in importlib.metadata.distributions(name=name)), "none")


def _processor() -> str:
    listing = Path("/proc/cpuinfo")  # on Linux, platform.processor() is empty
    lines = listing.read_text(encoding="utf-8").splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, None) or platform.processor()
