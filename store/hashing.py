"""Hashes and random numbers that are the same in every process and every release."""

import hashlib
import json

_to_canonical_json = json.JSONEncoder(sort_keys=True, default=str).encode


def digest(*parts: object) -> str:
    """Return a short hash of JSON values. Stored results hold these, so it must never change."""
    return hashlib.blake2b(_to_canonical_json(parts).encode(), digest_size=8).hexdigest()


def stable_random(*parts: object) -> float:
    """Return a random number from 0 to 1, which is always the same for these parts."""
    return int(digest(*parts), 16) / 2**64
