"""A kernel in a package of its own, which is edited and imported afresh as a new process would."""

import importlib
import sys
import threading

import pytest
from filelock import FileLock
from numba.core import config

from optlearn.base import clock
from optlearn.machine import CompiledElsewhere, compile_observers, without_waiting
from optlearn.machine.fingerprint import file_fingerprint

SOURCES = {
    "constants": """
import numpy as np
SCALE = 2.0
TABLE = np.array([10.0, 20.0])
UNUSED = 1
""",
    "shapes": """
from typing import NamedTuple
from optlearn.machine.references import by_reference
@by_reference
class Pair(NamedTuple):
    left: float; right: float
def unrelated(): return 1
""",
    "helpers": """
from optlearn.machine.jit import part
from toy.constants import TABLE
@part
def shifted(x): return x + TABLE[1]
""",
    "kernel": """
from optlearn.machine.jit import jit
from toy import helpers
from toy.constants import SCALE
@jit
def compute(pair): return helpers.shifted(SCALE * pair.left)
""",
    "caller": """
from optlearn.machine.jit import jit, part
from toy import kernel
@part
def twice(pair): return 2 * kernel.compute(pair)
@jit
def compute(pair): return twice(pair) + 1
""",
}


class Toy:
    def __init__(self, folder):
        self.folder, self.compilations = folder, 0
        folder.mkdir()
        for name, source in SOURCES.items():
            (folder / f"{name}.py").write_text(source)

    def edit(self, name, old, new):
        path = self.folder / f"{name}.py"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def forget(self):
        file_fingerprint.cache_clear()
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]

    def start(self, module="kernel"):
        self.forget()
        pair = importlib.import_module("toy.shapes").Pair(1.0, 3.0)
        compute = importlib.import_module(f"toy.{module}").compute
        return lambda: compute(pair)

    def run(self):
        return self.start()()

    def count(self):
        self.compilations += 1

    def cached_files(self):
        return sorted((self.folder / "__pycache__").iterdir())


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(config, "CACHE_DIR", "")
    toy = Toy(tmp_path / "toy")
    compile_observers.append(toy.count)
    assert toy.run() == 22
    yield toy
    compile_observers.remove(toy.count)
    toy.forget()


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("constants", "SCALE = 2.0", "SCALE = 5.0", 25),
        ("constants", "20.0", "30.0", 32),
        ("helpers", "x + ", "x * ", 40),
        ("kernel", "pair.left", "pair.right", 26),
    ],
)
def test_an_edit_that_a_kernel_can_see_takes_effect_and_leaves_no_old_code(
    toy, name, old, new, expected
):
    before = toy.cached_files()
    toy.edit(name, old, new)
    assert toy.run() == expected
    assert len(toy.cached_files()) == 1
    assert toy.cached_files() != before


@pytest.mark.parametrize("decorator", ["@by_reference", ""])
def test_the_fields_of_an_argument_count(toy, decorator):
    toy.edit("shapes", "@by_reference", decorator)
    assert toy.run() == 22
    toy.edit("shapes", "left: float; right: float", "right: float; left: float")
    assert toy.run() == 26


def test_a_kernel_that_calls_another_loads_it_and_outlives_its_file(toy):
    [callee] = toy.cached_files()
    assert (toy.start("caller")(), toy.start("caller")(), toy.compilations) == (45, 45, 2)
    callee.unlink()
    assert (toy.start("caller")(), toy.start("caller")(), toy.compilations) == (45, 45, 4)
    toy.edit("helpers", "x + ", "x * ")
    assert toy.start("caller")() == 81


def test_other_edits_cost_no_compiling(toy):
    toy.edit("constants", "UNUSED = 1", "UNUSED = 2")
    toy.edit("shapes", "return 1", "return 2")
    assert (toy.run(), toy.compilations) == (22, 1)


def test_code_that_was_imported_before_an_edit_is_not_taken_for_the_new(toy):
    running = toy.start()
    toy.edit("helpers", "x + ", "x * ")
    assert running() == 22
    assert toy.run() == 40


def test_a_damaged_file_is_replaced_and_that_of_a_deleted_module_goes(toy):
    [path] = toy.cached_files()
    path.write_bytes(path.read_bytes()[:100])
    path.with_name("gone.f.a.b.c.d.kernel").touch()
    assert (toy.run(), toy.run(), toy.compilations) == (22, 22, 2)
    assert toy.cached_files() == [path]


def test_a_process_waits_off_the_clock_for_one_that_is_compiling(toy):
    [path] = toy.cached_files()
    code, other = path.read_bytes(), FileLock(path.with_suffix(".lock"), thread_local=False)
    path.unlink()
    other.acquire()
    run, saved = toy.start(), []

    def finish():
        path.write_bytes(code)
        saved.append((path.stat().st_ino, clock.now(), clock.now()))
        other.release()

    timer = threading.Timer(0.2, finish)
    compile_observers.append(timer.start)
    try:
        assert run() == 22
    finally:
        compile_observers.pop()
    [(file, first_reading, second_reading)] = saved
    assert path.stat().st_ino == file  # it was loaded, not compiled and saved again
    assert first_reading == second_reading


def test_one_that_will_not_wait_is_told_so_even_of_a_callee_and_can_try_again(toy):
    [path] = toy.cached_files()
    path.unlink()
    run = toy.start("caller")
    with FileLock(path.with_suffix(".lock")), without_waiting(), pytest.raises(CompiledElsewhere):
        run()
    with without_waiting():
        assert run() == 45
