import re
from pathlib import Path

import numpy as np
import pytest

import optlearn
from optlearn.machine.jit import jit
from optlearn.machine.matrices import LANES, combine_rows
from optlearn.machine.memory import LONGEST_SCRATCH, aligned, at, scratch
from optlearn.machine.trigonometry import cosine, sine, versine


@jit
def _waves(turns, out):
    for i in range(len(turns)):
        out[0, i], out[1, i], out[2, i] = sine(turns[i]), cosine(turns[i]), versine(turns[i])


def test_the_polynomials_match_the_c_library():
    fractions, out = np.linspace(-0.5, 0.5, 1025), np.empty((3, 1025))
    _waves(fractions + np.arange(-512, 513), out)
    angles = 2 * np.pi * fractions
    assert np.abs(out - [np.sin(angles), np.cos(angles), 1 - np.cos(angles)]).max() < 2e-15


@jit
def _products(weights, matrix, out):
    rows, columns = matrix.shape
    first, second = scratch(columns), scratch(columns)
    combine_rows(first, at(weights, 0), at(matrix, 0), rows, columns)
    combine_rows(second, at(weights, rows), at(matrix, 0), rows, columns)
    for i in range(columns):
        out[0, i], out[1, i] = first[i], second[i]


@pytest.mark.parametrize("columns", [LANES, LONGEST_SCRATCH])
def test_products_in_scratch_space_of_any_length(columns):
    rng = np.random.default_rng(0)
    weights, matrix = rng.normal(size=(2, 5)), rng.normal(size=(5, columns))
    _products(weights, matrix, out := np.empty((2, columns)))
    np.testing.assert_allclose(out, weights @ matrix, atol=1e-13)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_aligned_arrays_start_on_a_cache_line(dtype):
    for size, array in [(size, aligned(size, dtype)) for size in range(1, 20)]:
        assert (array.ctypes.data % 64, array.shape, array.dtype) == (0, (size,), dtype)


def test_llvm_and_the_disk_cache_have_one_home():
    package = Path(optlearn.__file__).parent
    machine_level = re.compile(r"llvmlite|@intrinsic|numba\.core|cache=True")
    found = {path for path in package.rglob("*.py") if machine_level.search(path.read_text("utf8"))}
    assert {path.parent for path in found} == {package / "machine"}
