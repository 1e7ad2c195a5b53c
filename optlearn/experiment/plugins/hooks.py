"""The attributes that are looked for on a user's class, so that a misspelt one can be named."""

import difflib
from collections.abc import Iterable, Iterator
from dataclasses import fields

from optlearn.core.traits import Traits

_SHARED = (*(each.name for each in fields(Traits)), "label")
# By the kind of a registry.
HOOKS = {
    "problem": _SHARED,
    "optimizer": (*_SHARED, "minimize", "needs"),
    "model": (*_SHARED, "fit", "shapes", "predict", "gradient", "classification_only"),
    "error": (*_SHARED, "loss", "slope", "classification_only"),
    "strategy": (*_SHARED, "ask", "tell"),
    "data set": _SHARED,
}
_LIKENESS = 0.8


def misspelt_hooks(factory: object, hooks: Iterable[str], owner: str) -> Iterator[str]:
    """A notice for each attribute that is nearly a hook which the user has not defined.

    It is no error, as the attribute may be meant as it is.
    """
    layers = factory.__mro__ if isinstance(factory, type) else [factory]
    own = [each for each in layers if not getattr(each, "__module__", "").startswith("optlearn.")]
    defined = [name for each in own for name in getattr(each, "__dict__", ())]
    settings, hooks = getattr(factory, "__dataclass_fields__", ()), list(hooks)
    missing = [hook for hook in hooks if hook not in defined and not hook.startswith("_")]
    for name in defined:
        if name.startswith("_") or name in hooks or name in settings:
            continue
        for hook in difflib.get_close_matches(name.lower(), missing, n=1, cutoff=_LIKENESS):
            yield f"{owner} has '{name}', which optlearn does not read. Did you mean '{hook}'?"
