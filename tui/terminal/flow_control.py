"""Keep pictures from piling up in a slow link.

A write returns long before the link has carried it. So each picture ends in a status request, and
the terminal's reply says that it has arrived.
"""

import math
import os
import time
from collections import deque

from cfgtui.store.errors import UserError

REQUEST, REPLY = "\x1b[5n", "\x1b[0n"

_SCALES = (1.0, 0.7, 0.5, 0.35, 0.25)
_MOST_IN_FLIGHT = 6
# Seconds that a picture takes beyond an empty round trip.
_ROOMY, _TIGHT = 0.04, 0.12
_ROOMY_TO_GROW = 8  # pictures in a row
_LOST_SECONDS = 5.0


class FlowControl:
    def __init__(self, bytes_a_second: float = math.inf) -> None:
        """A rate is for where replies tell nothing, as tmux gives them itself."""
        self._rate = bytes_a_second
        self._busy_until = 0.0
        self._in_flight: deque[tuple[float, float | None]] = deque()
        """When each request was sent, and for a moving picture, the scale that it had."""
        self._round_trip = math.inf
        self._window = 1
        self._level = 0
        self._roomy = 0

    @property
    def scale(self) -> float:
        """How much of its size a moving picture should have."""
        return _SCALES[self._level]

    @property
    def awaits_replies(self) -> bool:
        return math.isfinite(self._round_trip) and bool(self._in_flight)

    def wait(self) -> float:
        """Seconds until the next picture may go, unless a reply comes first."""
        now = time.monotonic()
        while self._in_flight and now - self._in_flight[0][0] > _LOST_SECONDS:
            self._in_flight.popleft()
        if self.awaits_replies and len(self._in_flight) >= self._window:
            return self._in_flight[0][0] + _LOST_SECONDS - now
        return max(0.0, self._busy_until - now)

    def sent(self, size: int, *, moving: bool) -> None:
        now = time.monotonic()
        self._busy_until = max(now, self._busy_until) + size / self._rate
        self._in_flight.append((now, self.scale if moving else None))
        if moving and math.isfinite(self._rate):
            self._adapt(size / self._rate)

    def replied(self) -> None:
        if not self._in_flight:
            return
        sent_at, scale = self._in_flight.popleft()
        taken = time.monotonic() - sent_at
        self._round_trip = min(self._round_trip, taken)
        if scale == self.scale and math.isinf(self._rate):
            self._adapt(taken - self._round_trip)

    def _adapt(self, delay: float) -> None:
        """Send fewer at once before shrinking them, and grow them back before sending more."""
        self._roomy = self._roomy + 1 if delay < _ROOMY else 0
        if delay > _TIGHT and self._window == 1:
            steps = math.ceil(math.log2(delay / _TIGHT))  # each about halves the bytes
            self._level = min(self._level + steps, len(_SCALES) - 1)
        elif delay > _ROOMY:
            self._window = max(1, self._window // 2)
        elif self._level == 0:
            self._window = min(self._window + 1, _MOST_IN_FLIGHT)
        elif self._roomy >= _ROOMY_TO_GROW:
            self._level, self._roomy = self._level - 1, 0


def stated_rate() -> float:
    """$CFGTUI_MBIT, in bytes a second."""
    text = os.environ.get("CFGTUI_MBIT", "").strip() or "inf"
    try:
        if (rate := float(text) * 1e6 / 8) > 0:
            return rate
    except ValueError:
        pass
    raise UserError(f"CFGTUI_MBIT is your link's megabits a second, such as 2, not {text!r}.")
