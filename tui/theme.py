"""Remember a person's choice of theme, and define colours that are legible on a light one."""

import os
from pathlib import Path

from rich.terminal_theme import TerminalTheme

from cfgtui.tui.keys import keys_path

_DARK_ANSI_COLOURS = [
    (0, 0, 0),  # black
    (170, 25, 25),  # red
    (0, 105, 20),  # green
    (135, 80, 0),  # yellow
    (20, 70, 180),  # blue
    (120, 40, 150),  # magenta
    (0, 95, 120),  # cyan
    (90, 90, 90),  # white
]
LIGHT_COLOURS = TerminalTheme(
    background=(240, 240, 240),
    foreground=(0, 0, 0),
    normal=_DARK_ANSI_COLOURS,
    bright=_DARK_ANSI_COLOURS,
)
"""What "yellow", "green" and the other colour names mean in a light theme."""


def load_theme() -> str | None:
    """Return the theme that $TEXTUAL_THEME names, or else the saved one, if there is one."""
    try:
        return os.environ.get("TEXTUAL_THEME") or _theme_path().read_text().strip()
    except (OSError, ValueError):
        return None


def save_theme(name: str) -> None:
    """Save the theme's name in the person's settings folder."""
    path = _theme_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{name}\n")


def _theme_path() -> Path:
    return keys_path().with_name("theme")
