"""Run the app in this process, press its keys, and read its screen as text."""

import asyncio
import time
from contextlib import asynccontextmanager, closing

from typer.main import get_command

from cfgtui.engine.annotation.queues import QueuePosition
from cfgtui.tui.app import CfgApp
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.commands import cli
from cfgtui.tui.commands.catalog import list_commands
from cfgtui.tui.screens.annotate import AnnotateScreen
from tests.support.projects import FIRST, item
from tests.support.waiting import TIMEOUT_SECONDS


class User:
    """A person in front of a headless app."""

    def __init__(self, app, pilot):
        self.app = app
        self.pilot = pilot

    @property
    def text(self):
        """Everything that is on the screen now."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def press(self, *keys):
        """Press keys, and wait until the app has handled them all."""
        await self.pilot.press(*keys)
        await self.handled_all_keys()

    async def handled_all_keys(self):
        """Wait for the keys that are queued. If the app has crashed, they never are handled."""
        await asyncio.wait_for(self.app.input_queue.join(), TIMEOUT_SECONDS / 2)

    async def write(self, text):
        """Type a text, character by character."""
        await self.press(*text)

    async def until(self, condition):
        """Wait for a condition. If it takes too long, fail and show the screen."""
        deadline = time.monotonic() + TIMEOUT_SECONDS / 4
        while not condition():
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.02)

    async def wait_for(self, *texts):
        """Wait until all these texts are on the screen together."""
        await self.until(lambda: all(text in self.text for text in texts))


def on_first_question(app_context):
    """Make the annotate screen, opened past the draft caption on which it would begin."""
    question = item(app_context.project, "closed")
    return AnnotateScreen(app_context, start=QueuePosition(question.video_id, question.id))


@asynccontextmanager
async def running(project, screen=None, person=FIRST, size=(120, 36)):
    """Run the app, starting on a screen or else on the workspace, and yield its user."""
    with closing(AppContext(project, person, list_commands(get_command(cli)))) as app_context:
        app = CfgApp(app_context, screen)
        async with app.run_test(size=size) as pilot:
            yield User(app, pilot)
