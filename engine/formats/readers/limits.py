"""Limits on what a file may hold, and the messages that name them.

Each limit is far above real use, and a file that exceeds one is refused before it costs much.
"""

MAX_BYTES = 2 * 2**30
"""The largest size of a file, and of what a compressed file unpacks to."""
MAX_NESTING = 50
"""How many levels deep JSON may be nested."""
MAX_CHARACTERS = 1_000_000
"""The greatest length of one field."""

TOO_LARGE = f"it holds more than the limit of {MAX_BYTES // 2**30} GB. Split it"
TOO_DEEP = f"it is nested deeper than the limit of {MAX_NESTING} levels"
TOO_LONG = f"it is longer than the limit of {MAX_CHARACTERS:,} characters"
