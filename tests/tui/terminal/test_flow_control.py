"""The pacing of pictures, on a simulated link and clock."""

from types import SimpleNamespace
from typing import NamedTuple

import pytest

from cfgtui.tui.terminal import flow_control
from cfgtui.tui.terminal.flow_control import FlowControl

PICTURE_BYTES = 60_000
FRAME_SECONDS = 0.033


class SentPicture(NamedTuple):
    scale: float
    seconds_in_link: float


@pytest.fixture
def play(monkeypatch):
    """Offer 30 pictures a second for 10 s, and return those that are sent."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(flow_control, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def simulate(pacer, bytes_per_second, latency, terminal_replies=True):
        pacer.record_sent(0, moving=False)
        reply_times = [2 * latency] if terminal_replies else []
        link_free_at = 0.0
        next_frame_at = 1.0
        pictures = []
        for millisecond in range(11_000):
            clock.now = millisecond / 1000
            while reply_times and reply_times[0] <= clock.now:
                reply_times.pop(0)
                pacer.record_reply()
            if clock.now >= next_frame_at and not pacer.seconds_until_ready():
                next_frame_at = clock.now + FRAME_SECONDS
                byte_count = PICTURE_BYTES * pacer.scale**2
                link_free_at = max(link_free_at, clock.now) + byte_count / bytes_per_second
                pictures.append(SentPicture(pacer.scale, link_free_at - clock.now))
                pacer.record_sent(int(byte_count), moving=True)
                if terminal_replies:
                    reply_times.append(link_free_at + 2 * latency)
        return pictures

    return simulate


def test_a_distant_but_fast_link_gets_nearly_every_picture_at_full_size(play):
    pictures = play(FlowControl(), bytes_per_second=12e6, latency=0.05)
    assert len(pictures) > 280
    assert {picture.scale for picture in pictures} == {1}


@pytest.mark.parametrize("rate_is_stated", [False, True])
def test_on_a_slow_link_pictures_shrink_and_never_pile_up(play, rate_is_stated):
    pacer = FlowControl(250e3) if rate_is_stated else FlowControl()
    pictures = play(
        pacer, bytes_per_second=250e3, latency=0.05, terminal_replies=not rate_is_stated
    )
    assert max(picture.seconds_in_link for picture in pictures[1:]) < 0.2
    assert pictures[-1].scale < 1
    assert len(pictures) > 40


def test_a_terminal_that_never_replies_still_gets_pictures(play):
    pictures = play(FlowControl(), bytes_per_second=12e6, latency=0, terminal_replies=False)
    assert len(pictures) > 280
