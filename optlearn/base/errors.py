"""The errors that a user can mend."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

MAX_STATE_BYTES = 2**30


class InputError(ValueError):
    """Bad input. The message names the cause, and is shown without a traceback."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not among the known ones, with the nearest that is."""
    options = list(dict.fromkeys(known))
    names = {option.lower(): option for option in options}
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean '{names[nearest[0]]}'?" if nearest else ""
    listing = f"Choose from: {', '.join(options)}." if names else "There are none."
    return f"unknown {kind} '{name}'.{hint} {listing}"


def first_few(names: Sequence[str], most: int) -> str:
    """As in "a, b and 3 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def refuse_large_state(numbers: int, what: str, advice: str) -> None:
    """Refuse an optimizer's working set of this many float64s before it is allocated."""
    if 8 * numbers > MAX_STATE_BYTES:
        raise InputError(
            f"{what} needs {8 * numbers / 2**30:,.1f} GB, over the limit of "
            f"{MAX_STATE_BYTES // 2**30} GB. {advice}"
        )


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file's name, or a place in it, before any message about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
