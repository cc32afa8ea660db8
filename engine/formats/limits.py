"""What a file may hold. Each limit is far above real use, and is refused before it costs much."""

MOST_BYTES = 2 * 2**30
"""Of a file, and of what a compressed one unpacks to."""
MOST_LEVELS = 50
MOST_CHARACTERS = 1_000_000
"""Of one field."""

TOO_LARGE = f"it holds more than the limit of {MOST_BYTES // 2**30} GB. Split it"
TOO_DEEP = f"it is nested deeper than the limit of {MOST_LEVELS} levels"
TOO_LONG = f"it is longer than the limit of {MOST_CHARACTERS:,} characters"
