"""What is installed on each system, and what a user of the others is told."""

import importlib.metadata
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.lab import invoke

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
REQUIRED = {each.name: each for each in map(Requirement, PROJECT["project"]["dependencies"])}


@pytest.mark.parametrize(
    ("system", "machine", "left_out"),
    [
        ("linux", "x86_64", set()),
        ("darwin", "arm64", set()),
        ("win32", "AMD64", set()),
        ("linux", "aarch64", {"coco-experiment"}),
        ("darwin", "x86_64", {"coco-experiment", "tensorflow"}),
    ],
)
def test_a_package_is_required_only_where_it_has_a_wheel(system, machine, left_out):
    there = {"sys_platform": system, "platform_machine": machine}
    marked = {name: each.marker for name, each in REQUIRED.items() if each.marker}
    assert {name for name, marker in marked.items() if not marker.evaluate(there)} == left_out


def test_no_numba_is_allowed_far_beyond_the_one_tested():
    tested = Version(importlib.metadata.version("numba"))
    assert tested in REQUIRED["numba"].specifier
    assert "0.99" not in REQUIRED["numba"].specifier


def test_only_a_search_that_needs_tensorflow_misses_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    search = ["nas", "--problem", "cec17", "--dim", "10", "--function", "1", "--dry-run"]
    assert invoke(*search).exit_code == 0
    for option in ("--engine=tensorflow", "--strategy=rl"):
        result = invoke(*search, option)
        [line] = result.output.splitlines()
        assert result.exit_code == 2
        assert line.endswith("pip install tensorflow")
