"""The pacing, on a simulated link and clock."""

from types import SimpleNamespace

import pytest

from cfgtui.tui.terminal import flow_control
from cfgtui.tui.terminal.flow_control import FlowControl


@pytest.fixture
def play(monkeypatch):
    """Offer 30 pictures a second for 10 s. Return the scale and the delay of each that is sent."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(flow_control, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def run(link, rate, delay, size=60_000, answering=True):
        link.sent(0, moving=False)
        replies, free, due, sent = [2 * delay] * answering, 0.0, 1.0, []
        for tick in range(11_000):
            clock.now = tick / 1000
            while replies and replies[0] <= clock.now:
                replies.pop(0)
                link.replied()
            if clock.now >= due and not link.wait():
                scale, due = link.scale, clock.now + 0.033
                free = max(free, clock.now) + size * scale**2 / rate
                link.sent(int(size * scale**2), moving=True)
                replies += [free + 2 * delay] * answering
                sent.append((scale, free - clock.now))
        return sent

    return run


def test_a_distant_but_wide_link_gets_nearly_every_picture_whole(play):
    sent = play(FlowControl(), rate=12e6, delay=0.05)
    assert len(sent) > 280
    assert {scale for scale, _ in sent} == {1}


@pytest.mark.parametrize("stated", [False, True])
def test_on_a_slow_link_pictures_shrink_and_never_pile_up(play, stated):
    sent = play(
        FlowControl(250e3) if stated else FlowControl(),
        rate=250e3,
        delay=0.05,
        answering=not stated,
    )
    assert max(delay for _, delay in sent[1:]) < 0.2
    assert sent[-1][0] < 1
    assert len(sent) > 40


def test_a_terminal_that_never_replies_still_gets_pictures(play):
    assert len(play(FlowControl(), rate=12e6, delay=0, answering=False)) > 280
