"""Ask tmux about the terminal outside it, and send escape sequences through to that terminal."""

import os
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass

from cfgtui.tui.terminal.escapes import (
    BEGIN_DEVICE_STRING,
    END_STRING,
    ESCAPE,
    RESTORE_CURSOR,
    SAVE_CURSOR,
    move_to,
)
from cfgtui.tui.terminal.renderer import Size

_VARIABLES = (
    "client_termname",
    "client_termtype",
    "client_termfeatures",
    "client_cell_width",
    "client_cell_height",
    "allow-passthrough",
    "version",
    "pane_left",
    "pane_top",
    "status",
    "status-position",
)
_TIMEOUT_SECONDS = 2
_FIRST_KITTY_WITH_PLACEHOLDERS = (0, 28)
_FIRST_TMUX_WITH_PASSTHROUGH_OPTION = "3.3"  # Earlier versions always pass sequences through.


@dataclass(frozen=True)
class Tmux:
    """What tmux reports about this pane and about the outer terminal, which runs tmux."""

    terminal_names: str
    """The outer terminal's $TERM, name and version, in lower case."""
    terminal_has_sixel: bool
    passes_through: bool
    """Whether tmux lets a pane send escape sequences straight to the outer terminal."""
    cell_size: Size | None
    pane_origin: tuple[int, int]
    """The column and row of the outer terminal at which this pane starts."""

    @property
    def has_placeholders(self) -> bool:
        """Whether kitty's placeholder characters can be used, which only an old kitty rules out."""
        version = re.search(r"kitty\((\d+)\.(\d+)", self.terminal_names)
        if version is None:
            return True
        return (int(version[1]), int(version[2])) >= _FIRST_KITTY_WITH_PLACEHOLDERS

    def pass_through(self, sequences: Iterable[str]) -> str:
        """Wrap each sequence so that tmux hands it to the outer terminal unchanged."""
        return "".join(
            f"{BEGIN_DEVICE_STRING}tmux;{sequence.replace(ESCAPE, ESCAPE * 2)}{END_STRING}"
            for sequence in sequences
        )

    def pass_through_at(self, x: int, y: int, sequences: Iterable[str]) -> str:
        """Wrap sequences so that they take effect at a cell of this pane.

        They are wrapped as one piece, because tmux may move the outer cursor between two pieces.
        """
        left, top = self.pane_origin
        move = move_to(left + x, top + y)
        return self.pass_through([f"{SAVE_CURSOR}{move}{''.join(sequences)}{RESTORE_CURSOR}"])


def ask_tmux() -> Tmux | None:
    """Return what tmux knows, or None outside tmux. If tmux does not answer, assume no features.

    The outer terminal cannot be queried directly, because its reply would go to the active pane.
    """
    if "TMUX" not in os.environ:
        return None
    try:
        return _parse_variables(_read_variables())
    except (OSError, subprocess.SubprocessError, ValueError):
        return Tmux(
            terminal_names="",
            terminal_has_sixel=False,
            passes_through=False,
            cell_size=None,
            pane_origin=(0, 0),
        )


def _read_variables() -> dict[str, str]:
    template = "|".join("#{" + name + "}" for name in _VARIABLES)
    process = subprocess.run(
        ["tmux", "display-message", "-p", "-t", os.environ.get("TMUX_PANE", ""), template],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=_TIMEOUT_SECONDS,
        check=True,
    )
    return dict(zip(_VARIABLES, process.stdout.strip().split("|"), strict=True))


def _parse_variables(variables: dict[str, str]) -> Tmux:
    cell_width = int(variables["client_cell_width"] or 0)
    cell_height = int(variables["client_cell_height"] or 0)
    left = int(variables["pane_left"] or 0)
    top = int(variables["pane_top"] or 0)
    if variables["status-position"] == "top":
        top += _status_line_count(variables["status"])
    return Tmux(
        terminal_names=f"{variables['client_termname']} {variables['client_termtype']}".lower(),
        terminal_has_sixel="sixel" in variables["client_termfeatures"].split(","),
        passes_through=(
            variables["allow-passthrough"] in ("1", "on", "all")
            or variables["version"] < _FIRST_TMUX_WITH_PASSTHROUGH_OPTION
        ),
        cell_size=(cell_width, cell_height) if cell_width and cell_height else None,
        pane_origin=(left, top),
    )


def _status_line_count(status: str) -> int:
    """Read tmux's `status` option, which is "on", "off" or a number of lines."""
    if status.isdecimal():
        return int(status)
    return 1 if status == "on" else 0
