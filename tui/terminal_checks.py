"""Check what the app needs of a person's own set-up: the terminal, pictures, mpv and keys."""

import os
import shutil
import sys
from collections.abc import Iterator

from cfgtui.engine.services.doctor import Check, CheckLevel
from cfgtui.store.errors import UserError
from cfgtui.tui import keys
from cfgtui.tui.terminal.capabilities import configured_renderer
from cfgtui.tui.terminal.flow_control import configured_link_rate
from cfgtui.tui.terminal.tmux import ask_tmux
from cfgtui.tui.viewers import mpv

_MIN_SIZE = os.terminal_size((80, 24))


def check_terminal_setup() -> Iterator[Check]:
    """Check the terminal, the means of showing video, and the user's keys.toml."""
    yield from _check_terminal()
    yield from _check_video()
    yield _check_keys()


def _check_terminal() -> Iterator[Check]:
    size = shutil.get_terminal_size()
    warnings = []
    if not sys.stdin.isatty():
        warnings.append("This is no terminal. Over SSH, the app needs `ssh -t`.")
    if size.columns < _MIN_SIZE.columns or size.lines < _MIN_SIZE.lines:
        warnings.append(f"It is {size.columns}×{size.lines}, and the app needs 80×24.")
    if os.environ.get("COLORTERM") not in ("truecolor", "24bit"):
        warnings.append(
            "Video may show in few colours. If your terminal has more, set COLORTERM=truecolor."
        )
    if sys.getfilesystemencoding() != "utf-8":
        warnings.append("Its encoding is not UTF-8. Set LANG=C.UTF-8.")

    for warning in warnings:
        yield Check("terminal", CheckLevel.WARNING, warning)
    if not warnings:
        yield Check("terminal", CheckLevel.OK, f"{size.columns}×{size.lines}, full colour.")


def _check_video() -> Iterator[Check]:
    try:
        # Each of these raises if its environment variable has a bad value.
        configured_renderer()
        configured_link_rate()
    except UserError as error:
        yield Check("video", CheckLevel.FAILED, str(error))
    tmux = ask_tmux()
    if tmux and not tmux.passes_through:
        advice = "For kitty or sixel pictures in tmux, `set -g allow-passthrough on`."
        yield Check("tmux", CheckLevel.WARNING, advice)
    try:
        yield Check("mpv", CheckLevel.OK, mpv.find_executable())
    except UserError as error:
        yield Check("mpv", CheckLevel.WARNING, str(error))


def _check_keys() -> Check:
    try:
        changed_count = len(keys.load())
    except UserError as error:
        return Check("keys", CheckLevel.FAILED, str(error))
    return Check("keys", CheckLevel.OK, f"{changed_count or 'None'} changed in {keys.keys_path()}.")
