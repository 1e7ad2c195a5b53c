"""Short names for values. It needs no numpy, which `optlearn --help` must not wait for."""

import hashlib
import json


def digest(*parts: object) -> str:
    """A hash of JSON-like values that is the same on every machine and in every release."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]
