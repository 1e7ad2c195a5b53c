"""What earlier releases stored, brought up to date as it is read. The store is never changed.

A note that a release did not keep needs nothing here: `Results.with_notes` leaves it empty.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optlearn.core.suite import Suite

NO_RESULT = "its best value was infinite, which is never a result"
# The rules and the published entries of the first release, so that its stores keep their tables.
_CEC17 = Suite(
    "CEC 2017",
    key="cec",
    checkpoints=(0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0),
    resolution=1e-8,
    published=Path(__file__).parents[2] / "problems/cec/cec17_published.csv",
    timed_function=18,
)
_ENTRIES = ("jSO", "EBOwithCMAR", "LSHADE-SPACMA", "LSHADE-cnEpSin", "L-SRTDE", "RDE")


def migrated_problem(facts: dict[str, Any]) -> dict[str, Any]:
    """The first release kept no suite, had only CEC 2017, and let `describe()` use the word."""
    suite = facts.get("suite")
    if isinstance(suite, Mapping) and "pooled" in suite:
        return facts
    facts = {name: fact for name, fact in facts.items() if name != "suite"}
    is_cec17 = facts.get("name") == "cec17" and not facts.get("plugin")
    return facts | {"suite": _cec17(facts["function"], facts["dim"])} if is_cec17 else facts


def _cec17(function: int, dim: int) -> dict[str, Any]:
    suite = _CEC17.facts(function, dim)
    rows = {row["algorithm"]: row for row in suite["published"]}
    return suite | {"published": [rows[name] for name in _ENTRIES if name in rows]}


def migrated_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """The first release stored a run that met minus infinity as a success."""
    invalid = np.isinf(runs["best"])
    if invalid.any():
        runs.loc[invalid, "status"] = "failed"
        runs.loc[invalid, ["best", "gap", "gradient_norm", "train_score", "test_score"]] = np.nan
    return runs
