"""The recorded steps of runs, as tables."""

from typing import Any

import numpy as np
import pandas as pd

from optlearn.base.errors import InputError
from optlearn.store.results import Results

USUAL = ("iteration", "cost", "best", "value", "step_length", "gradient_norm", "spread")


def steps_of(artifacts: dict[str, Any]) -> pd.DataFrame:
    """A row for each step that was kept. `x` and `population` hold arrays."""
    frame = pd.DataFrame(artifacts["steps"], columns=artifacts["step_columns"])
    first = [name for name in USUAL if name in frame]
    frame = frame[first + [name for name in frame if name not in first]]
    frame = frame.astype({"iteration": int})
    if "step_points" in artifacts:
        frame["x"] = list(artifacts["step_points"])
        if (members := artifacts["step_members"]).any():
            parts = np.split(artifacts["step_populations"], np.cumsum(members)[:-1])
            frame["population"] = pd.Series(parts, dtype=object)
    return frame


def step_log(results: Results) -> pd.DataFrame:
    names, frames = ["problem", "optimizer", "run", "fold"], []
    for run, row in results.runs.loc[results.runs["status"] == "ok", names].iterrows():
        if "steps" in (artifacts := results.artifacts(run)):
            frame = steps_of(artifacts).drop(columns=names, errors="ignore")
            frames.append(frame.assign(**row)[[*names, *frame]])
    if not frames:
        raise InputError(
            f"{results.name} has no steps: they need 'record: true', and an optimizer that calls "
            "end_iteration"
        )
    return pd.concat(frames, ignore_index=True)
