"""Open the video outside the app: in mpv, or in a browser.

The viewers are imported only when they are used, which keeps them out of the app's start-up time.
"""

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
    """Open or close an mpv window. Without a display, give mpv the terminal until it quits."""
    from cfgtui.tui.viewers import mpv

    if window := screen.app_context.viewers.remove("mpv"):
        await asyncio.to_thread(window.close)
        screen.message.show_message("Closed mpv.")
        return
    mpv.find_executable()  # A missing mpv is reported before anything else.
    if mpv.has_display():
        _open_mpv_window(screen)
    else:
        _run_mpv_in_terminal(screen, player)


def _open_mpv_window(screen: BaseScreen) -> None:
    from cfgtui.tui.viewers.mpv_window import MpvWindow

    app = screen.app
    viewers = screen.app_context.viewers
    loop = asyncio.get_running_loop()

    def handle_exit(error_message: str) -> None:
        viewers.remove("mpv")
        # By now, another screen may be showing.
        if isinstance(app.screen, BaseScreen):
            if error_message:
                app.screen.message.show_error(error_message)
            else:
                app.screen.message.show_message("")

    def forward_exit_to_event_loop(error_message: str) -> None:
        with suppress(RuntimeError):  # The app has ended.
            loop.call_soon_threadsafe(handle_exit, error_message)

    viewers.add("mpv", MpvWindow(viewers.request_seek, forward_exit_to_event_loop))
    screen.message.show_message(f"mpv follows the app. {key_label('video.mpv')} closes it.")


def _run_mpv_in_terminal(screen: BaseScreen, player: Player) -> None:
    from cfgtui.tui.viewers import mpv

    player.pause()
    assert player.position
    renderer = mpv.BLOCKS_OUTPUT if player.canvas.in_tmux else player.canvas.renderer.name
    video_output = mpv.choose_terminal_output(renderer)
    try:
        with screen.app.suspend():
            frame_or_error = mpv.play_in_terminal(player.position, video_output)
    except SuspendNotSupported as error:
        raise UserError("This terminal cannot be handed to mpv.") from error
    if isinstance(frame_or_error, UserError):
        raise frame_or_error
    player.seek(frame_or_error)


async def open_browser_viewer(screen: BaseScreen) -> None:
    """Start the browser viewer unless it is running, and show its address and its ssh command."""
    from cfgtui.tui.viewers.browser import BrowserViewer

    viewers = screen.app_context.viewers
    viewer = viewers.get("browser")
    if not isinstance(viewer, BrowserViewer):
        viewer = BrowserViewer(viewers.request_seek)
        viewers.add("browser", viewer)
    screen.app.copy_to_clipboard(viewer.url)
    instructions = Group(
        "If you are here over SSH, run this on your own computer:\n",
        plain_text(f"  {viewer.tunnel_command}\n", "bold"),
        "Then open this, which was also sent to your terminal's clipboard:\n",
        plain_text(f"  {viewer.url}\n", "bold"),
        "The page follows the app until you quit. Hold shift to select text with the mouse.",
    )
    page = PageScreen("Browser viewer")
    page.panel.show(instructions)
    await screen.app.push_screen(page)
