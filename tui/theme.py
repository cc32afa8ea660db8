"""A person's choice of theme, which lasts, and colours that can be read on a light one."""

import os
from contextlib import suppress

from rich.terminal_theme import TerminalTheme

from cfgtui.tui.keys import keys_path

_INKS = [
    *((0, 0, 0), (170, 25, 25), (0, 105, 20), (135, 80, 0)),
    *((20, 70, 180), (120, 40, 150), (0, 95, 120), (90, 90, 90)),
]
LIGHT_COLOURS = TerminalTheme((240, 240, 240), (0, 0, 0), _INKS, _INKS)
"""What "yellow", "green" and the rest mean there."""


def load_theme() -> str | None:
    """$TEXTUAL_THEME comes first."""
    with suppress(OSError, ValueError):
        return os.environ.get("TEXTUAL_THEME") or keys_path().with_name("theme").read_text().strip()
    return None


def save_theme(name: str) -> None:
    path = keys_path().with_name("theme")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{name}\n")
