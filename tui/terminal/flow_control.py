"""Keep pictures from piling up in a slow link.

A write returns long before the link has carried it. So each picture ends in a status request, and
the terminal's reply says that the picture has arrived.
"""

import math
import os
import time
from collections import deque
from contextlib import suppress
from typing import NamedTuple

from cfgtui.store.errors import UserError

STATUS_REQUEST = "\x1b[5n"
"""The "device status report" query."""
STATUS_REPLY = "\x1b[0n"
"""The terminal's answer to REQUEST, which means "OK"."""

_SCALES = (1.0, 0.7, 0.5, 0.35, 0.25)  # Each step roughly halves the bytes in a picture.
_MAX_IN_FLIGHT = 6
# A picture's delay is the time that it takes beyond an empty round trip.
_LOW_DELAY_SECONDS = 0.04
_HIGH_DELAY_SECONDS = 0.12
_LOW_DELAYS_BEFORE_GROWING = 8
_REPLY_TIMEOUT_SECONDS = 5.0


class _InFlight(NamedTuple):
    """A request that the terminal has not answered yet."""

    sent_at: float
    scale: float | None
    """The scale of the picture before it, if that was a moving one."""


class FlowControl:
    """Decides when the next picture may be sent, and how large a moving picture should be.

    It measures the link by the terminal's replies. tmux gives those replies itself, so they say
    nothing about a link beyond it. For that case, `bytes_per_second` states the link's rate.
    """

    def __init__(self, bytes_per_second: float = math.inf) -> None:
        self._bytes_per_second = bytes_per_second
        self._busy_until = 0.0
        self._in_flight: deque[_InFlight] = deque()
        self._min_round_trip = math.inf
        self._window = 1
        """How many pictures may be in flight at once."""
        self._scale_index = 0
        self._low_delay_streak = 0

    @property
    def scale(self) -> float:
        """The fraction of its width and height at which a moving picture should be sent."""
        return _SCALES[self._scale_index]

    @property
    def awaits_replies(self) -> bool:
        """Whether replies are outstanding from a terminal that is known to give them."""
        return math.isfinite(self._min_round_trip) and bool(self._in_flight)

    def seconds_until_ready(self) -> float:
        """Return how long the next picture must wait. A reply can end the wait sooner."""
        now = time.monotonic()
        while self._in_flight and now - self._in_flight[0].sent_at > _REPLY_TIMEOUT_SECONDS:
            self._in_flight.popleft()
        if self.awaits_replies and len(self._in_flight) >= self._window:
            return self._in_flight[0].sent_at + _REPLY_TIMEOUT_SECONDS - now
        return max(0.0, self._busy_until - now)

    def record_sent(self, byte_count: int, *, moving: bool) -> None:
        """Note that a picture and its REQUEST were written. Only moving ones affect the pace."""
        now = time.monotonic()
        transfer_seconds = byte_count / self._bytes_per_second
        self._busy_until = max(now, self._busy_until) + transfer_seconds
        self._in_flight.append(_InFlight(now, self.scale if moving else None))
        if moving and math.isfinite(self._bytes_per_second):
            self._adapt(transfer_seconds)

    def record_reply(self) -> None:
        """Note that the oldest picture in flight has arrived."""
        if not self._in_flight:
            return
        request = self._in_flight.popleft()
        round_trip = time.monotonic() - request.sent_at
        self._min_round_trip = min(self._min_round_trip, round_trip)
        # A picture that was sent at another scale says nothing about the current one.
        if request.scale == self.scale and math.isinf(self._bytes_per_second):
            self._adapt(round_trip - self._min_round_trip)

    def _adapt(self, delay: float) -> None:
        """Adjust the window and the scale to a picture's delay.

        When the link is slow, fewer pictures are sent at once before they are shrunk. When it
        recovers, they grow back before more are sent at once.
        """
        self._low_delay_streak = self._low_delay_streak + 1 if delay < _LOW_DELAY_SECONDS else 0
        if delay > _HIGH_DELAY_SECONDS and self._window == 1:
            halvings = math.ceil(math.log2(delay / _HIGH_DELAY_SECONDS))
            self._scale_index = min(self._scale_index + halvings, len(_SCALES) - 1)
        elif delay > _LOW_DELAY_SECONDS:
            self._window = max(1, self._window // 2)
        elif self._scale_index == 0:
            self._window = min(self._window + 1, _MAX_IN_FLIGHT)
        elif self._low_delay_streak >= _LOW_DELAYS_BEFORE_GROWING:
            self._scale_index -= 1
            self._low_delay_streak = 0


def configured_link_rate() -> float:
    """Return the link's rate from $CFGTUI_MBIT in bytes per second, or infinity if it is unset."""
    megabits = os.environ.get("CFGTUI_MBIT", "").strip() or "inf"
    with suppress(ValueError):
        bytes_per_second = float(megabits) * 1e6 / 8
        if bytes_per_second > 0:
            return bytes_per_second
    raise UserError(f"CFGTUI_MBIT is your link's megabits a second, such as 2, not {megabits!r}.")
