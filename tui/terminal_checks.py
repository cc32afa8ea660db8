"""Check what the app needs of a person's own set-up: the terminal, pictures, mpv and keys."""

import os
import shutil
import sys
from collections.abc import Iterator

from cfgtui.engine.services.doctor import Check, CheckLevel
from cfgtui.store.errors import UserError
from cfgtui.tui import keys
from cfgtui.tui.terminal.capabilities import chosen_renderer
from cfgtui.tui.terminal.flow_control import stated_rate
from cfgtui.tui.terminal.tmux import ask_tmux
from cfgtui.tui.viewers import mpv

_SMALLEST = os.terminal_size((80, 24))


def check_terminal_setup() -> Iterator[Check]:
    yield from _check_terminal()
    yield from _check_video()
    yield _check_keys()


def _check_terminal() -> Iterator[Check]:
    size = shutil.get_terminal_size()
    worries = {
        "This is no terminal. Over SSH, the app needs `ssh -t`.": not sys.stdin.isatty(),
        f"It is {size.columns}×{size.lines}, and the app needs 80×24.": (
            size.columns < _SMALLEST.columns or size.lines < _SMALLEST.lines
        ),
        "Video may show in few colours. If your terminal has more, set COLORTERM=truecolor.": (
            os.environ.get("COLORTERM") not in ("truecolor", "24bit")
        ),
        "Its encoding is not UTF-8. Set LANG=C.UTF-8.": sys.getfilesystemencoding() != "utf-8",
    }
    found = [
        Check("terminal", CheckLevel.WARNING, worry) for worry, holds in worries.items() if holds
    ]
    yield from found or [
        Check("terminal", CheckLevel.OK, f"{size.columns}×{size.lines}, full colour.")
    ]


def _check_video() -> Iterator[Check]:
    try:
        chosen_renderer()
        stated_rate()
    except UserError as error:
        yield Check("video", CheckLevel.FAILED, str(error))
    if (tmux := ask_tmux()) and not tmux.passes_through:
        advice = "For kitty or sixel pictures in tmux, `set -g allow-passthrough on`."
        yield Check("tmux", CheckLevel.WARNING, advice)
    try:
        yield Check("mpv", CheckLevel.OK, mpv.program())
    except UserError as error:
        yield Check("mpv", CheckLevel.WARNING, str(error))


def _check_keys() -> Check:
    try:
        changed = len(keys.load())
    except UserError as error:
        return Check("keys", CheckLevel.FAILED, str(error))
    return Check("keys", CheckLevel.OK, f"{changed or 'None'} changed in {keys.keys_path()}.")
