"""The app in this process, with its screen as text."""

import asyncio
import time
from contextlib import asynccontextmanager, closing

from cfgtui.tui.app import CfgApp
from cfgtui.tui.app_context import AppContext
from tests.support.projects import FIRST
from tests.support.waiting import PATIENCE


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.app.typed.join()

    async def write(self, text):
        await self.press(*text)

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE / 4
        while not condition():
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.02)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))


@asynccontextmanager
async def running(project, screen=None, by=FIRST, size=(120, 36)):
    with closing(AppContext(project, by)) as app_context:
        app = CfgApp(app_context, screen)
        async with app.run_test(size=size) as pilot:
            yield User(app, pilot)
