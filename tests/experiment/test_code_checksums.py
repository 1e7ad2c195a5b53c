"""Which changes to the user's code redo which runs."""

import os
import subprocess
import sys
import types
from contextlib import closing

import numpy as np
import pytest

from optlearn.core.registry import PROBLEMS
from optlearn.experiment.plugins.loading import PluginFile, Plugins

FILES = {
    "listed.py": """
def shift(): return 1
def unused(): return 2
""",
    "unlisted/__init__.py": "from .scale import scale",
    "unlisted/scale.py": """
FACTOR = 3
def scale(x): return FACTOR * x
""",
    "unlisted_late.py": "OFFSET = 4",
    "plugin.py": """
import math
import listed, optlearn
from unlisted import scale

WIDTH = 5
TABLE = {}
TABLE["a"] = 6

def noted(f):
    TABLE[f.__name__] = f
    return f

@noted
def extra(): return 7

class Base:
    size = 8

def value(x):
    import unlisted_late
    return scale(x[0]) + listed.shift() + unlisted_late.OFFSET + Base.size + len(TABLE)

@optlearn.register_problem("mine")
def mine():
    return optlearn.from_function(value, [(0, WIDTH)])

@optlearn.register_problem("other")
def other():
    return optlearn.from_function(sum, [(0, 9)])

@optlearn.register_problem("wrapper")
def wrapper():
    return optlearn.problem("other")

if __name__ == "__main__":
    print(10)
""",
}


@pytest.fixture
def checksum(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "unlisted").mkdir()

    def after(old="", new="", name="mine", added=""):
        assert any(old in text for text in FILES.values())
        for file, text in FILES.items():
            ending = f"\n{added}" if file == "plugin.py" else ""
            (tmp_path / file).write_text(text.replace(old, new) + ending)
        with closing(Plugins()) as plugins:
            for file in ("listed.py", "plugin.py"):
                plugins.load(PluginFile.read(tmp_path / file))
            return plugins.checksum(PROBLEMS, name)

    yield after
    for name in ("unlisted", "unlisted.scale", "listed"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("number", "1345678")
def test_whatever_a_name_can_reach_counts(checksum, number):
    assert checksum(number, number * 2) != checksum()


@pytest.mark.parametrize("number", ["2", "9", "10"])
def test_what_it_cannot_reach_does_not(checksum, number):
    assert checksum(number, number * 2) == checksum()


@pytest.mark.parametrize(
    ("added", "counts"),
    [
        ("class Unrelated(Base):\n    def f(self): return value", False),
        ("import json\nLIMIT = 3\ndef g(): return json, LIMIT", False),
        ("optlearn.register_problem('third')(other)", False),
        (
            "from dataclasses import dataclass, field\n@optlearn.register_optimizer('new')\n"
            "@dataclass\nclass New:\n    size: list = field(default_factory=list)",
            False,
        ),
        ("@noted\nclass Noted: pass", True),
        ("class Sly:\n    TABLE['b'] = 1", True),
        ("Base.size = 1", True),
        ("ignored = TABLE.pop('a')", True),
        ("def value(x): return 0", True),
        ("if math.pi: WIDTH = 1", True),
    ],
)
def test_an_addition_counts_only_if_it_may_have_an_effect(checksum, added, counts):
    assert (checksum(added=added) != checksum()) == counts


def test_code_that_looks_names_up_depends_on_them_all(checksum):
    assert checksum("9", "99", "wrapper") != checksum(name="wrapper")
    reflective = ("len(TABLE)", "globals()['late']()")
    texts = [f"def late(): return {number}" for number in (1, 2)]
    assert checksum(*reflective, added=texts[0]) != checksum(*reflective, added=texts[1])


def test_a_listed_helper_counts_though_the_program_has_imported_it(checksum):
    before = checksum()
    __import__("listed")
    assert checksum() == before
    assert checksum("return 1", "return 101") != before


SCRIPT = """
import dataclasses, functools, numpy as np, optlearn

SHIFT, NAMES, DATA, UNREAD = 1, {"a", "b", "c"}, np.arange(2000.0), 2

@dataclasses.dataclass
class Model:
    size: int = 3
    @property
    def twice(self): return 4 * self.size

@functools.cache
def cached(n): return cached(n - 5) if n > 0 else 0

def make(scale, model=Model()):
    return lambda x: x[0] * scale + SHIFT + len(NAMES) + DATA[0] + model.twice + cached(1)

value = make(6)

def problem(): return optlearn.from_function(value, [(0, 1)])
"""


def script_checksum(text=SCRIPT, change=lambda names: None):
    names = vars(types.ModuleType("__main__"))
    exec(text, names)
    change(names)
    PROBLEMS.register("typed")(names["problem"])
    try:
        return Plugins().checksum(PROBLEMS, "typed")
    finally:
        PROBLEMS.remove("typed")


@pytest.mark.parametrize("old", ["= 1,", '"c"', "= 3", "4 *", "- 5", "(6)"])
def test_a_scripts_function_counts_with_the_values_that_it_reads(old):
    new = old.translate(str.maketrans("13456c", "77777d"))
    assert script_checksum(SCRIPT.replace(old, new)) != script_checksum()


def test_one_number_of_an_array_counts_and_an_unread_global_does_not():
    assert script_checksum(change=lambda names: np.put(names["DATA"], 999, 0)) != script_checksum()
    assert script_checksum("\n\n" + SCRIPT, lambda n: n.update(UNREAD=0)) == script_checksum()


LOOP = """
import random, sys, numpy as np, optlearn, simulator

NAMES = {"a", "b", "c", "d"}

@optlearn.register_problem("mine")
def mine():
    def value(x):
        return simulator.f(x) + shift + len(NAMES) + (np.random.rand() + random.random()) / 10
    return optlearn.from_function(value, [(0, 1)])

experiment = {"problems": "mine", "optimizers": "blind", "plugins": "toy_plugin.py"}
for shift, simulator.LOAD, name in eval(sys.argv[1]):
    runs = optlearn.run(experiment | {"stop": {"budget": 1}}, name=name, jobs=1, report=False)
    print(runs["best"][0])
"""


def test_a_scripts_loop_gets_its_own_results_and_another_process_reuses_them(lab):
    (lab.root / "simulator.py").write_text("LOAD = 0\ndef f(x): return LOAD")
    (lab.root / "loop.py").write_text(LOOP)

    def run(steps, hash_seed):
        done = subprocess.run(
            [sys.executable, "loop.py", repr(steps)],
            cwd=lab.root,
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
            capture_output=True,
            text=True,
        )
        return list(map(float, done.stdout.split())), done.stderr

    (first, second), said = run([(10, 0, "a"), (20, 100, "a")], "1")
    # The global generators gave both runs the same draws.
    assert (int(first), second - first) == (14, pytest.approx(110, abs=1e-9))
    assert "as its code changed" in said
    again, said = run([(10, 0, "a")], "2")
    assert again == [first]
    assert "set aside" not in said
