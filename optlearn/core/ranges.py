"""A setting that is left to be tuned, as a variable. Models and optimizers read it alike."""

import math
from typing import Any

from optlearn.base.settings import Tune
from optlearn.core.variables import Variable

# A range of reals this wide, such as a penalty's, is searched by its logarithm.
_LOGARITHMIC_RATIO = 1000
_DIGITS = 4


def variable_of(tune: Tune) -> Variable:
    """A choice goes by its place in the list, as an option may be a list itself."""
    if not tune.is_range:
        return Variable(choices=tuple(range(len(tune.options))))
    low, high = sorted(tune.options)
    if isinstance(low + high, int):
        return Variable(low=low, high=high, type="integer")
    is_wide = low > 0 and high / low >= _LOGARITHMIC_RATIO
    return Variable(low=low, high=high, scale="log" if is_wide else "linear")


def setting_of(tune: Tune, value: Any) -> Any:
    """The setting for a value of its variable. It is rounded, so that what is shown was used."""
    if not tune.is_range:
        return tune.options[value]
    if isinstance(value, int):
        return value
    low, high = sorted(tune.options)
    # All of [0.9999, 0.99999] shares its first digits, so those do not count.
    shared = math.floor(math.log10(max(-low, high) / (high - low))) if low < high else 0
    return float(min(max(float(f"{value:.{_DIGITS + max(0, shared)}g}"), low), high))
