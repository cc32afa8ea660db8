"""Open the video outside the app: in mpv, or in a browser."""

import asyncio
from contextlib import suppress

from rich.console import Group
from textual.app import SuspendNotSupported

from cfgtui.store.errors import UserError
from cfgtui.tui.keys import shown
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.page import PageScreen
from cfgtui.tui.widgets.player import Player
from cfgtui.tui.wording import plain


async def toggle_mpv(screen: BaseScreen, player: Player) -> None:
    from cfgtui.tui.viewers import mpv

    app, audience, loop = screen.app, screen.seat.audience, asyncio.get_running_loop()
    if window := audience.viewers.pop("mpv", None):
        await asyncio.to_thread(window.close)
        screen.message.say("Closed mpv.")
        return
    mpv.program()
    if mpv.has_display():

        def ended(problem: str) -> None:
            audience.viewers.pop("mpv", None)
            if isinstance(app.screen, BaseScreen):
                message = app.screen.message
                (message.complain if problem else message.say)(problem)

        def from_its_thread(problem: str) -> None:
            with suppress(RuntimeError):  # the app has ended
                loop.call_soon_threadsafe(ended, problem)

        audience.add("mpv", mpv.MpvWindow(lambda r: audience.on_request(r), from_its_thread))
        screen.message.say(f"mpv follows the app. {shown('video.mpv')} closes it.")
        return

    player.pause()
    assert player.position
    output = mpv.terminal_output("tct" if player.canvas.in_tmux else player.canvas.renderer.name)
    try:
        with app.suspend():
            reached = mpv.hand_over(player.position, output)
    except SuspendNotSupported as error:
        raise UserError("This terminal cannot be handed to mpv.") from error
    if isinstance(reached, UserError):
        raise reached
    player.seek(reached)


async def offer_browser(screen: BaseScreen) -> None:
    from cfgtui.tui.viewers.browser import BrowserViewer

    audience = screen.seat.audience
    if not isinstance(viewer := audience.viewers.get("browser"), BrowserViewer):
        audience.add("browser", viewer := BrowserViewer(lambda r: audience.on_request(r)))
    screen.app.copy_to_clipboard(viewer.url)
    steps = Group(
        "If you are here over SSH, run this on your own computer:\n",
        plain(f"  {viewer.tunnel}\n", "bold"),
        "Then open this, which was also sent to your terminal's clipboard:\n",
        plain(f"  {viewer.url}\n", "bold"),
        "The page follows the app until you quit. Hold shift to select text with the mouse.",
    )
    page = PageScreen("Browser viewer")
    page.panel.show(steps)
    await screen.app.push_screen(page)
