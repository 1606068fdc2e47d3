"""Hashes that come out the same on every machine."""

import hashlib
import json


def canonical(value: object) -> bytes:
    """JSON with sorted keys and no spaces, in UTF-8. Ids, dates and fractions are written as text."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str).encode()


def digest(value: object, *, salt: str = "") -> str:
    return hashlib.sha256(salt.encode() + canonical(value)).hexdigest()
