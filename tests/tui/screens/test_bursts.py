"""Keys that arrive faster than the screens that they open, as on a slow link."""

import random

import pytest
from textual import events
from textual.keys import _character_to_key

from cfgtui.store.review.verdicts import Decision
from cfgtui.tui.keys import DEFAULT_KEYS
from tests.support.pilot import running
from tests.support.projects import SECOND, answer, decide

# These quit, start another program or a server, or queue work for a real engine.
_LEFT_OUT = {"q", "m", "w", "ctrl+e", "ctrl+p", ":", "+", "b"}
_KEYS = sorted({key for action in DEFAULT_KEYS.values() for key in action.keys} - _LEFT_OUT)


async def send_burst(user, keys):
    for key in keys:
        character = " " if key == "space" else key if len(key) == 1 else None
        name = _character_to_key(key) if len(key) == 1 else key
        user.app.post_message(events.Key(name, character))
    await user.pilot.pause()
    await user.handled_all_keys()


@pytest.mark.parametrize("opening", ["ctrl+p", ":", "n", "?", "2", "a"])
async def test_an_arrow_may_follow_the_key_that_opens_a_screen_at_once(project, opening):
    async with running(project) as user:
        await send_burst(user, [opening, "down", "up", "escape", "1"])
        await user.wait_for("Next step")
        assert len(user.app.screen_stack) == 2


async def test_a_burst_goes_through_the_palette_to_the_screen_that_it_opens(project):
    async with running(project) as user:
        await send_burst(user, ["ctrl+p", *"annotate", "enter", "j", "e", "!", "ctrl+s"])
        await user.wait_for("steady the cup?!", "Saved")


@pytest.mark.parametrize(
    "way_in", ["1", "2", "3", "4", "5", "6", "u", "a", "v", "D", "r", "rc", "t", "T", "c"]
)
async def test_random_keys_break_no_screen(project, way_in):
    for run in "ab":
        answer(project, run, "closed", choice="Both hands.")
        answer(project, run, "gated", gate_passed=True, correctness=3, detailedness=6)
    decide(project, "open", SECOND, Decision.DISPUTE)
    draw = random.Random(way_in)
    async with running(project, size=draw.choice([(80, 24), (120, 36), (40, 12)])) as user:
        for _ in range(2):
            keys = [*way_in, *draw.choices(_KEYS, k=15), "ctrl+p", "down", *["escape"] * 5, "1"]
            await send_burst(user, keys)
        assert type(user.app.screen).__name__ == "OverviewScreen"
