"""How numbers are printed."""

import re
from collections.abc import Callable
from dataclasses import dataclass

Format = Callable[[float], str]
_EXPONENT = re.compile(r"(?<=[\d.])e(?:\+|(-))0?(?=\d)")


@dataclass(frozen=True)
class Digits:
    """A format to which a contest may add digits. `spec` has braces for their count."""

    spec: str
    count: int

    def __call__(self, value: float) -> str:
        text = format(value, self.spec.format(self.count)).removesuffix(".")
        return "0" if value == 0 and "e" in text else short_exponents(text)


def short_exponents(text: str) -> str:
    """1.85e3 and 2.00e-8, since eight columns of 1.85e+03 ± 2.00e-08 would not fit a page."""
    return _EXPONENT.sub(r"e\1", text) if "e" in text else text


scientific = Digits(".{}e", 2)
significant = Digits("#.{}g", 3)
energy = Digits("#.{}g", 5)
general = Digits(".{}g", 6)
p_value = Digits(".{}g", 2)
whole = Digits(",.{}f", 0)
hundredths = Digits(",.{}f", 2)
percent = Digits(".{}%", 2)


def as_printed(form: Format) -> Format:
    """Beside a figure from a paper, which has no further digits."""
    return form.__call__ if isinstance(form, Digits) else form


def published_energy(value: float) -> str:
    """To the decimals that are published."""
    return f"{round(value, 4) + 0.0:.4f}" if abs(value) < 1e4 else significant(value)


def with_more_digits(form: Format, more: int) -> Format:
    return Digits(form.spec, form.count + more) if isinstance(form, Digits) else form
