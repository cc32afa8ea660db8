"""Keep requests within a rate limit."""

import threading
import time


class RateLimiter:
    """Spreads what is spent evenly, as providers also enforce a minute's limit by the second."""

    def __init__(self, per_minute: float | None) -> None:
        self._seconds_each = 60 / per_minute if per_minute else 0
        self._free_at = 0.0
        self._lock = threading.Lock()

    def book(self, amount: float) -> float:
        """Return the seconds to wait before spending it."""
        with self._lock:
            now = time.monotonic()
            start = max(now, self._free_at)
            self._free_at = start + amount * self._seconds_each
        return start - now

    def correct(self, by: float) -> None:
        """That much more was spent than was booked."""
        with self._lock:
            self._free_at += by * self._seconds_each
