"""The manifest: a grid as the store keeps it, with all that a report needs beside the runs."""

from collections.abc import Mapping
from typing import Any

Manifest = Mapping[str, Any]

# These texts are stored, and some are hashed, so they never change.
PAIRS = "cells"  # rows of (resume key, problem's label, optimizer's label, fold)
# The `parts` of a resume key, in the words with which a dry run says that one has changed.
DATA = "the data"
PROBLEM_SETTINGS = "the problem's settings"
PROBLEM_CODE = "the problem's code or files"
SEED = "the seed"
OPTIMIZER_SETTINGS = "the optimizer's settings"
OPTIMIZER_CODE = "the optimizer's code"
STOP = "the stop"
GRADIENT_COST = "the gradient's cost"
RECORDING = "the recording"


def runs_of(manifest: Manifest, problem: str) -> int:
    """How many each optimizer makes on it."""
    return manifest["problems"][problem]["facts"].get("runs", manifest["runs"])


def is_search(manifest: Manifest, problem: str) -> bool:
    """With one optimizer and one run, nothing is compared."""
    is_alone = len(manifest["optimizers"]) == 1 and "rivals" not in manifest
    return is_alone and runs_of(manifest, problem) == 1


def planned_runs(manifest: Manifest) -> int:
    return sum(runs_of(manifest, problem) for _, problem, *_ in manifest[PAIRS])
