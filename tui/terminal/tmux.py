"""What tmux knows of the terminal beyond it, and how to send that terminal a picture."""

import os
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass

from cfgtui.tui.terminal.renderer import Size, move_to

_FIELDS = (
    *("client_termname", "client_termtype", "client_termfeatures", "allow-passthrough", "version"),
    *("client_cell_width", "client_cell_height", "pane_left", "pane_top"),
    *("status", "status-position"),
)
_FIRST_WITH_PLACEHOLDERS = (0, 28)


@dataclass(frozen=True)
class Tmux:
    terminal: str
    """The names that it goes by, in lower case."""
    draws_sixel: bool
    passes_through: bool
    cell: Size | None
    origin: tuple[int, int]
    """Where this pane starts on the terminal."""

    @property
    def has_placeholders(self) -> bool:
        old = re.search(r"kitty\((\d+)\.(\d+)", self.terminal)
        return not old or (int(old[1]), int(old[2])) >= _FIRST_WITH_PLACEHOLDERS

    def passed(self, sequences: Iterable[str]) -> str:
        doubled = (sequence.replace("\x1b", "\x1b\x1b") for sequence in sequences)
        return "".join(f"\x1bPtmux;{sequence}\x1b\\" for sequence in doubled)

    def at(self, x: int, y: int, sequences: Iterable[str]) -> str:
        """In one piece, as tmux may move the terminal's cursor between any two."""
        move = move_to(self.origin[0] + x, self.origin[1] + y)
        return self.passed([f"\x1b7{move}{''.join(sequences)}\x1b8"])


def ask_tmux() -> Tmux | None:
    """None outside tmux. A query sent through it would be answered into the active pane."""
    if "TMUX" not in os.environ:
        return None
    pattern = "|".join(f"#{{{field}}}" for field in _FIELDS)
    command = ["tmux", "display-message", "-p", "-t", os.environ.get("TMUX_PANE", ""), pattern]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=2, check=True
        )
        name, kind, features, passing, version, *sizes, status, position = (
            done.stdout.strip().split("|")
        )
        width, height, left, top = (int(size or 0) for size in sizes)
    except (OSError, subprocess.SubprocessError, ValueError):
        return Tmux("", False, False, None, (0, 0))
    status_lines = int(status) if status.isdecimal() else int(status == "on")
    return Tmux(
        terminal=f"{name} {kind}".lower(),
        draws_sixel="sixel" in features.split(","),
        passes_through=passing in ("1", "on", "all") or version < "3.3",
        cell=(width, height) if width and height else None,
        origin=(left, top + status_lines * (position == "top")),
    )
