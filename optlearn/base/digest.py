"""Short names for values. It needs no numpy, which `optlearn --help` must not wait for."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any


def digest(*parts: object) -> str:
    """A hash of JSON-like values that is the same on every machine and in every release."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def replaced(parts: Any, digests: Mapping[str, str]) -> Any:
    """The parts of a key with other digests in place of these."""
    if isinstance(parts, Mapping):
        return {name: replaced(part, digests) for name, part in parts.items()}
    if isinstance(parts, list):
        return [replaced(part, digests) for part in parts]
    return digests.get(parts, parts) if isinstance(parts, str) else parts
