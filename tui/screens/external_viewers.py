"""Open the video outside the app: in mpv, or in a browser."""

import asyncio
from contextlib import suppress

from rich.console import Group
from textual.app import SuspendNotSupported

from cfgtui.store.errors import UserError
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.keys import key_label
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.page import PageScreen
from cfgtui.tui.widgets.player import Player


async def toggle_mpv(screen: BaseScreen, player: Player) -> None:
    from cfgtui.tui.viewers import mpv

    app, viewers, loop = screen.app, screen.app_context.viewers, asyncio.get_running_loop()
    if window := viewers.viewers.pop("mpv", None):
        await asyncio.to_thread(window.close)
        screen.message.say("Closed mpv.")
        return
    mpv.program()
    if mpv.has_display():

        def ended(problem: str) -> None:
            viewers.viewers.pop("mpv", None)
            if isinstance(app.screen, BaseScreen):
                message = app.screen.message
                (message.show_error if problem else message.say)(problem)

        def from_its_thread(problem: str) -> None:
            with suppress(RuntimeError):  # the app has ended
                loop.call_soon_threadsafe(ended, problem)

        viewers.add("mpv", mpv.MpvWindow(lambda r: viewers.on_request(r), from_its_thread))
        screen.message.say(f"mpv follows the app. {key_label('video.mpv')} closes it.")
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

    viewers = screen.app_context.viewers
    if not isinstance(viewer := viewers.viewers.get("browser"), BrowserViewer):
        viewers.add("browser", viewer := BrowserViewer(lambda r: viewers.on_request(r)))
    screen.app.copy_to_clipboard(viewer.url)
    steps = Group(
        "If you are here over SSH, run this on your own computer:\n",
        plain_text(f"  {viewer.tunnel}\n", "bold"),
        "Then open this, which was also sent to your terminal's clipboard:\n",
        plain_text(f"  {viewer.url}\n", "bold"),
        "The page follows the app until you quit. Hold shift to select text with the mouse.",
    )
    page = PageScreen("Browser viewer")
    page.panel.show(steps)
    await screen.app.push_screen(page)
