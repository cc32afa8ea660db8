"""Hashes and random numbers that are the same in every process and every release."""

import hashlib
import json

_canonical = json.JSONEncoder(sort_keys=True, default=str).encode


def digest(*parts: object) -> str:
    """A short, stable hash of JSON values."""
    return hashlib.blake2b(_canonical(parts).encode(), digest_size=8).hexdigest()


def stable_random(*parts: object) -> float:
    """A random number from 0 to 1, which is always the same for these parts."""
    return int(digest(*parts), 16) / 2**64
