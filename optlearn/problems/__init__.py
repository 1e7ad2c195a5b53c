"""Benchmark problems."""

from optlearn.core.registry import PROBLEMS


def _offer(name: str, *spellings: str) -> None:
    """The function `name` in the folder `name`, imported at first use."""
    PROBLEMS.offer(__name__, **{name: f"{name}.problem:{name}"})
    PROBLEMS.alias(**dict.fromkeys(spellings, name))


_offer("cec14", "cec2014")
_offer("cec17", "cec2017")
_offer("cec22", "cec2022")
_offer("bbob")
_offer("classic")
_offer("cec06", "cec2006")
_offer("engineering")
_offer("protein")
_offer("command")
