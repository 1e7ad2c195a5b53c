"""The store's rows as runs.csv."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from optlearn.store.columns import COLUMNS, FIELDS, short_names
from optlearn.store.database import Store
from optlearn.store.manifest import PAIRS
from optlearn.store.results.interface import WHOLE_COLUMNS, is_whole

_REAL = ("best", "gap", "cost", "gradient_norm", "train_score", "test_score", "seconds")
_NOTED = ("dim", "train_score", "test_score")


def planned_pairs(manifest: Mapping[str, Any]) -> pd.DataFrame:
    """The grid's pairs in order, each with the number of its last run."""
    pairs = pd.DataFrame(manifest[PAIRS], columns=["key", "problem", "optimizer", "fold"])
    counts = {label: each["facts"].get("runs") for label, each in manifest["problems"].items()}
    counts = {label: n if type(n) is int else manifest["runs"] for label, n in counts.items()}
    return pairs.assign(last_run=pairs["problem"].map(counts))


def current_runs(store: Store, pairs: pd.DataFrame) -> pd.DataFrame:
    names = ["id", "key", "run", "environment", "notes", *FIELDS]
    last_runs = dict(zip(pairs["key"], pairs["last_run"], strict=True))
    pages = ([row for row in page if row[2] <= last_runs.get(row[1], 0)] for page in store.rows())
    frames = [pd.DataFrame(page, columns=names) for page in pages if page]
    stored = pd.concat(frames) if frames else pd.DataFrame(columns=names)
    runs = pairs.reset_index(names="position").merge(stored, on="key")
    return runs.sort_values(["position", "run"], ignore_index=True)


def with_columns(runs: pd.DataFrame, manifest: Mapping[str, Any]) -> pd.DataFrame:
    """The fixed columns, then the settings that vary, then what optimizers noted."""
    given = [
        pd.DataFrame([each["columns"] for each in manifest[f"{axis}s"].values()])
        .set_axis(list(manifest[f"{axis}s"]))
        .reindex(runs[axis])
        .set_axis(runs.index)
        for axis in ("problem", "optimizer")
    ]
    notes = pd.DataFrame([json.loads(text) for text in runs["notes"]], index=runs.index)
    prices = {key: each["facts"]["gradient_cost"] for key, each in manifest["optimizers"].items()}
    frame = pd.concat([runs, *given], axis=1).assign(gradient_cost=runs["optimizer"].map(prices))
    settings = [name for part in given for name in part if name not in COLUMNS]
    table = frame.reindex(columns=[*COLUMNS, *settings])
    for name in notes:
        if name in _NOTED:
            table[name] = notes[name].where(notes[name].notna(), table[name])
        elif name not in COLUMNS:
            table[name] = notes[name]
    table = with_types(table)
    return table.rename(columns=short_names(settings, table.columns))


def with_types(table: pd.DataFrame) -> pd.DataFrame:
    table = table.astype(dict.fromkeys(_REAL, float))
    for name in WHOLE_COLUMNS:
        numbers = pd.to_numeric(table[name], errors="coerce")
        if numbers.count() == table[name].count():  # a function may have a name for a number
            is_complete = numbers.notna().all() and is_whole(numbers)
            table[name] = numbers.astype(int if is_complete else float)
    return table
