"""What a file may hold. Each limit is far above real use, and is refused before it costs much."""

MAX_BYTES = 2 * 2**30
"""Of a file, and of what a compressed one unpacks to."""
MAX_NESTING = 50
MAX_CHARACTERS = 1_000_000
"""Of one field."""

TOO_LARGE = f"it holds more than the limit of {MAX_BYTES // 2**30} GB. Split it"
TOO_DEEP = f"it is nested deeper than the limit of {MAX_NESTING} levels"
TOO_LONG = f"it is longer than the limit of {MAX_CHARACTERS:,} characters"
