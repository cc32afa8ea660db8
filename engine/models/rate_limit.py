"""Keep requests within a rate limit."""

import threading
import time


class RateLimiter:
    """Spaces out the use of requests or tokens evenly.

    It allows no bursts, as providers also enforce a minute's limit by the second.
    """

    def __init__(self, per_minute: float | None) -> None:
        self._seconds_per_unit = 60 / per_minute if per_minute else 0
        self._free_at = 0.0
        self._lock = threading.Lock()

    def reserve(self, amount: float) -> float:
        """Reserve an amount, and return the seconds to wait before using it."""
        with self._lock:
            now = time.monotonic()
            start = max(now, self._free_at)
            self._free_at = start + amount * self._seconds_per_unit
        return start - now

    def adjust(self, amount: float) -> None:
        """Record that this much more was used than was reserved, or less if it is negative."""
        with self._lock:
            self._free_at += amount * self._seconds_per_unit
