"""Check what the app needs of a person's own set-up: the terminal, pictures, mpv and keys."""

import os
import shutil
import sys
from collections.abc import Iterator

from cfgtui.engine.doctor import Check, Level
from cfgtui.store.errors import UserError
from cfgtui.tui import keys
from cfgtui.tui.terminal.abilities import chosen_renderer
from cfgtui.tui.terminal.link import stated_rate
from cfgtui.tui.terminal.tmux import ask_tmux
from cfgtui.tui.viewers import mpv

_SMALLEST = os.terminal_size((80, 24))


def check_seat() -> Iterator[Check]:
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
    found = [Check("terminal", Level.WARNING, worry) for worry, holds in worries.items() if holds]
    yield from found or [Check("terminal", Level.OK, f"{size.columns}×{size.lines}, full colour.")]


def _check_video() -> Iterator[Check]:
    try:
        chosen_renderer()
        stated_rate()
    except UserError as error:
        yield Check("video", Level.FAILED, str(error))
    if (tmux := ask_tmux()) and not tmux.passes_through:
        advice = "For kitty or sixel pictures in tmux, `set -g allow-passthrough on`."
        yield Check("tmux", Level.WARNING, advice)
    try:
        yield Check("mpv", Level.OK, mpv.program())
    except UserError as error:
        yield Check("mpv", Level.WARNING, str(error))


def _check_keys() -> Check:
    try:
        changed = len(keys.load())
    except UserError as error:
        return Check("keys", Level.FAILED, str(error))
    return Check("keys", Level.OK, f"{changed or 'None'} changed in {keys.keys_path()}.")
