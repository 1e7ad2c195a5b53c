"""Calling one stored design again, to see whether the stored calls still hold."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.evidence.versions import Verdict
from optlearn.core.journal import Call
from optlearn.problems.costly.evaluator import Caller, Terms

_ROUNDING = 1e-12  # of a sum whose order threads decide
_FALSE_ALARMS = 0.002  # under noise, for each output


def recheck(calls: Iterable[Call], caller: Caller, terms: Terms, maximize: bool) -> Verdict:
    by_design, sign = defaultdict(list), -1 if maximize else 1
    for call in calls:
        if call.status == "ok" and caller.can_call(json.loads(call.design)):
            by_design[call.design].append(call)
    if not by_design:
        return "nothing to lose"

    def merit(draws: list[Call]) -> tuple[Any, ...]:
        """Repeats show the noise. A zero hides a change of scale. The best is what is reported."""
        return -len(draws), draws[0].value == 0, draws[0].violation, sign * (draws[0].value or 0)

    draws = min(by_design.values(), key=merit)
    if terms.noisy and len(draws) < 2:
        return "too noisy"
    try:
        caller.prepare(replace(terms, parallel=1))
        reply = caller.call(json.loads(draws[0].design), 0, terms.timeout)
    finally:
        caller.cancel()
    if reply.status != "ok":
        raise InputError(
            f"a design that once worked was called again as a check, and failed: {reply.message}\n"
            "The stored calls are kept. Mend the cause, or start afresh"
        )
    outputs = [*(call.outputs for call in draws), reply.outputs]
    measured = np.vstack([caller.measure(each).outputs for each in outputs])
    return "same" if _agrees(measured[-1], measured[:-1]) else "different"


def _agrees(new: Array, stored: Array) -> bool:
    """Whether a row lies in the prediction interval of the stored ones."""
    count, width = len(stored), 0.0
    if (stored != stored[0]).any():
        from scipy.special import stdtrit

        width = stdtrit(count - 1, 1 - _FALSE_ALARMS / 2) * math.sqrt(1 + 1 / count)
        width *= stored.std(axis=0, ddof=1)
    return np.allclose(new, stored.mean(axis=0), rtol=_ROUNDING, atol=width)
