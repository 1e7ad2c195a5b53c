"""A binary variable's value as users give it, and as text."""

import re
import reprlib
from contextlib import suppress
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError

# With it, neither a spreadsheet nor pandas takes 0011 for eleven.
PREFIX = "b"

_START = re.compile(r"^\s*'?(0?b)?", re.IGNORECASE)
_SPACING = re.compile(r"\.0*(?=[\s,\])])|[\s,;\[\]()]")  # also the points of [0. 1.]


def bits_text(bits: Array) -> str:
    return PREFIX + (bits.astype(np.uint8) + ord("0")).tobytes().decode()


def read_bits(given: Any, size: int) -> Array:
    """From a sequence, or from text such as b0011, 0011 or [0, 0, 1, 1]."""
    bits = np.array(np.nan)
    if isinstance(given, str):
        digits = _SPACING.sub("", _START.sub("", given))
        digits = digits.lower().replace("true", "1").replace("false", "0")
        bits = np.frombuffer(digits.encode(errors="replace"), np.uint8) - float(ord("0"))
    else:
        with suppress(TypeError, ValueError, OverflowError):
            bits = np.array(given, dtype=float)
    if bits.ndim != 1 or not ((bits == 0) | (bits == 1)).all():
        cause = f"it is {reprlib.repr(given)}, which is not a row of 0 and 1"
    elif len(bits) != size:
        cause = f"it needs {size:,} bits, and has {len(bits):,}"
    else:
        return bits
    advice = f". A spreadsheet takes bits for a number, unless they follow a letter: {PREFIX}0011"
    raise InputError(cause + advice * (isinstance(given, str) and given[:1] == "1"))
