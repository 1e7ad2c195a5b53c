"""A network as a run stores it among its artifacts."""

from collections.abc import Mapping
from typing import Any

from optlearn.nas.notation import parse
from optlearn.nas.plan import CHANNELS, Plan, build_plan


def stored_plan(artifacts: Mapping[str, Any], dim: int) -> Plan:
    """With a head for `dim` outputs. Runs of revision 1 do not state their channels."""
    graph = parse(artifacts["architecture"]).graph
    return build_plan(graph, dim, int(artifacts.get("channels", CHANNELS)))
