"""The snapshot that ties each built-in's defaults to its revision.

A stored run's key holds the revision and not the defaults, so a default that changed under the
same revision would mix old runs with new ones. `python tests/defaults.py` brings defaults.txt up
to date, and refuses such a change.
"""

import json
from pathlib import Path
from typing import NamedTuple

import optlearn.experiment  # noqa: F401  (registers the built-ins)
from optlearn.base.settings import REQUIRED, plain
from optlearn.core.registry import REGISTRIES

SNAPSHOT = Path(__file__).with_name("defaults.txt")


class Line(NamedTuple):
    revision: int
    defaults: dict


def current():
    return {
        f"{kind}/{name}": Line(registry.revision(name), _defaults(registry, name))
        for kind, registry in REGISTRIES.items()
        if kind != "datasets"  # their runs go by a checksum of the data
        for name in registry
        if registry.is_built_in(name)
    }


def _defaults(registry, name):
    settings = registry.settings(name).values()
    return {each.name: plain(each.default) for each in settings if each.default is not REQUIRED}


def recorded():
    rows = (line.split(" ", 2) for line in SNAPSHOT.read_text("utf-8").splitlines())
    return {name: Line(int(revision), json.loads(defaults)) for name, revision, defaults in rows}


def unrevised(old, new):
    """What changed without a new revision. A setting may be added, if its default is as before."""
    return [
        f"{name}: the default of '{setting}' is no longer {value!r}, so raise its revision"
        for name in sorted(old.keys() & new.keys())
        for setting, value in old[name].defaults.items()
        if new[name].revision <= old[name].revision
        and new[name].defaults.get(setting, REQUIRED) != value
    ]


def update():
    lines = current()
    if faults := unrevised(recorded(), lines):
        raise SystemExit("\n".join(faults))
    rows = (f"{name} {each.revision} {json.dumps(each.defaults)}\n" for name, each in lines.items())
    SNAPSHOT.write_text("".join(sorted(rows)), "utf-8")


if __name__ == "__main__":
    update()
