"""The text of the main screens. `pytest --snapshot-update` accepts a change."""

import re

import pytest

from tests.support.pilot import running
from tests.support.projects import FIRST, SECOND, answer, decide

# The keys that open each screen, the texts that it draws last, and those that only a wide one has.
SCREENS = {
    "overview": ("", ["finish is", "Correct the drafts"], ["p 1", "import qa"]),
    "items": ("2 down", ["✓1 My right"], ["0/39"]),
    "videos": ("3", ["0:01.6", "views"], ["0/39"]),
    "runs": ("4", ["2 scored"], []),
    "team": ("5 down", ["overturned 0"], []),
    "jobs": ("6", ["logged nothing"], []),
    "annotate": ("a tab tab tab", ["Model answers", "0/39"], []),
    "verify": ("v", ["Which is right?", "0/39"], []),
    "review": ("r", ["clustered p 1", "pair 1/", "0/39"], []),
}


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", SCREENS)
async def test_a_screen_looks_as_it_did(project, name, size, snapshot):
    for run, choice in (("base", "Both hands."), ("tuned", "My right hand.")):
        answer(project, run, "closed", choice=choice)
        answer(project, run, "other", "Red first.", correctness=7, detailedness=5)
    for person in (FIRST, SECOND):
        decide(project, "open", person)
    keys, texts, wide_texts = SCREENS[name]
    async with running(project, size=size) as user:
        await user.press(*keys.split())
        await user.wait_for(
            *texts, *(wide_texts if size[0] > 80 else []), "engine: idle"[: size[0] - 80]
        )
        await user.pilot.pause()
        # The finish date, and the account that imported the questions, vary.
        text = re.sub(r"\d{4}-\d\d-\d\d", "YYYY-MM-DD", user.text)
        assert re.sub(r"\S+: import .*", "…", text) == snapshot
