"""Choose a renderer, from the terminal's replies to queries and from $CFGTUI_RENDERER."""

import fcntl
import os
import re
import struct
import termios
from dataclasses import dataclass, replace

from cfgtui.store.errors import UserError
from cfgtui.tui.terminal import kitty
from cfgtui.tui.terminal.blocks import BlockRenderer
from cfgtui.tui.terminal.iterm2 import ITerm2Renderer
from cfgtui.tui.terminal.kitty import KittyRenderer
from cfgtui.tui.terminal.renderer import Renderer, Size
from cfgtui.tui.terminal.sixel import SixelRenderer
from cfgtui.tui.terminal.tmux import Tmux

RENDERERS = ("iterm2", "kitty", "sixel", "sextants", "blocks")

# A terminal is known by a part of its name. Nothing can ask whether it has these two features.
_READS_JPEG = ("iterm", "wezterm", "mintty")
_XTERM_JS = ("xterm.js", "vscode")
_DRAWS_SEXTANTS = ("foot", "ghostty", "kitty", "konsole", "vte", "wezterm")

_DEFAULT_CELL_SIZE = (8, 16)
_MIN_SIXEL_COLOURS = 2
_MAX_SIXEL_COLOURS = 255
_STDIN = 0

# "Primary device attributes": the reply lists the terminal's features by number.
_FEATURES_QUERY = "\x1b[c"
_FEATURES_REPLY = re.compile(r"\x1b\[\?\d+(?P<features>(?:;\d*)*)c")
_SIXEL_FEATURE = "4"
_XTERM_JS_WITH_IMAGES = "\x1b[?62;4;9;22c"  # Up to version 6.0, it does not give its name.
_CELL_SIZE_QUERY = "\x1b[16t"
_CELL_SIZE_REPLY = re.compile(r"\x1b\[6;(?P<height>[1-9]\d{0,2});(?P<width>[1-9]\d{0,2})t")
_NAME_QUERY = "\x1b[>0q"
_NAME_REPLY = re.compile(r"\x1bP>\|(?P<name>[^\x1b]*)\x1b\\")
_SIXEL_COLOURS_QUERY = "\x1b[?1;1;0S"
_SIXEL_COLOURS_REPLY = re.compile(r"\x1b\[\?1;0;(?P<count>\d{1,9})S")


@dataclass(frozen=True)
class Capabilities:
    """What is known about the terminal so far.

    Nothing waits for the reply to a query, which may come late or never.
    """

    tmux: Tmux | None = None
    has_kitty: bool = False
    has_sixel: bool = False
    sixel_colours: int = _MAX_SIXEL_COLOURS
    reported_cell_size: Size | None = None
    reported_name: str = ""

    @property
    def queries(self) -> str:
        """The escape sequences that ask the terminal for its capabilities."""
        if self.tmux:
            return _FEATURES_QUERY  # `ask_tmux` supplies the rest.
        return kitty.QUERY + _NAME_QUERY + _CELL_SIZE_QUERY + _SIXEL_COLOURS_QUERY + _FEATURES_QUERY

    @property
    def cell_size(self) -> Size:
        """The size of a character cell in pixels, or a typical size if it is not known."""
        # A session that was made detached keeps a made-up size in the kernel, so the client's wins.
        of_client = self.tmux.cell_size if self.tmux else None
        return (
            of_client or _cell_size_from_kernel() or self.reported_cell_size or _DEFAULT_CELL_SIZE
        )

    @property
    def advice(self) -> str:
        """How to get real pictures in this terminal, where only block characters are drawn."""
        if self.tmux and not self.tmux.passes_through:
            return "tmux needs `set -g allow-passthrough on`, in a terminal that shows images"
        if self._is_one_of(_XTERM_JS):
            return "turn on terminal.integrated.enableImages in VS Code"
        if self._is_one_of(("xterm(",)):
            return "start it as `xterm -ti vt340`" + (
                ", with CFGTUI_RENDERER=sixel" if self.tmux else ""
            )
        return "use iTerm2, WezTerm, kitty, Ghostty or foot"

    def with_reply(self, reply: str) -> "Capabilities":
        """Return these capabilities updated by a reply. An unknown reply changes nothing."""
        if reply == kitty.SUPPORTED_REPLY:
            return replace(self, has_kitty=True)
        if reply == _XTERM_JS_WITH_IMAGES and not self.reported_name:
            return replace(self, has_sixel=True, reported_name=_XTERM_JS[0])
        if match := _FEATURES_REPLY.fullmatch(reply):
            return replace(self, has_sixel=_SIXEL_FEATURE in match["features"].split(";"))
        if match := _NAME_REPLY.fullmatch(reply):
            return replace(self, reported_name=match["name"].lower())
        if match := _CELL_SIZE_REPLY.fullmatch(reply):
            return replace(self, reported_cell_size=(int(match["width"]), int(match["height"])))
        if match := _SIXEL_COLOURS_REPLY.fullmatch(reply):
            count = min(max(_MIN_SIXEL_COLOURS, int(match["count"])), _MAX_SIXEL_COLOURS)
            return replace(self, sixel_colours=count)
        return self

    def make_renderer(self, choice: str | None) -> Renderer:
        """Return the renderer of that name, or for None, the best one that is known to work.

        A choice that tmux would block gives blocks instead, so that a picture always shows.
        """
        name = choice or self._best_renderer_name()
        if name == "sixel" and self._tmux_draws_sixel():
            return SixelRenderer(self.cell_size, self.sixel_colours, tmux=None)
        if self.tmux is None or self.tmux.passes_through:
            if name == "iterm2":
                return ITerm2Renderer(self.cell_size, self.tmux)
            if name == "kitty":
                return KittyRenderer(self.cell_size, self.tmux)
            if name == "sixel":
                return SixelRenderer(self.cell_size, self.sixel_colours, self.tmux)
        has_sextants = name != "blocks" and self._is_one_of(_DRAWS_SEXTANTS)
        return BlockRenderer(
            true_colour=os.environ.get("COLORTERM") in ("truecolor", "24bit"),
            sextants=name == "sextants" or has_sextants,
        )

    def _best_renderer_name(self) -> str:
        tmux = self.tmux
        # One add-on gives xterm.js both JPEG and sixel, and only the second is announced.
        has_sixel = tmux.terminal_has_sixel if tmux else self.has_sixel
        reads_jpeg = self._is_one_of(_READS_JPEG) or (self._is_one_of(_XTERM_JS) and has_sixel)
        if reads_jpeg and (tmux is None or tmux.passes_through):
            return "iterm2"
        if tmux:
            has_kitty = self._is_one_of(("kitty", "ghostty"))
            if has_kitty and tmux.passes_through and tmux.has_placeholders:
                return "kitty"
            if self._tmux_draws_sixel():
                return "sixel"
        elif self.has_kitty:
            return "kitty"
        elif self.has_sixel:
            return "sixel"
        return "sextants" if self._is_one_of(_DRAWS_SEXTANTS) else "blocks"

    def _is_one_of(self, names: tuple[str, ...]) -> bool:
        """Go by the name that the terminal gave. The environment may be another terminal's."""
        known_as = self.tmux.terminal_names if self.tmux else self.reported_name
        if not known_as and "STY" not in os.environ and not self.tmux:
            variables = ("TERM", "TERM_PROGRAM", "LC_TERMINAL")
            known_as = " ".join(os.environ.get(name, "") for name in variables).lower()
            known_as += " vte" if "VTE_VERSION" in os.environ else ""
        return any(name in known_as for name in names)

    def _tmux_draws_sixel(self) -> bool:
        """Return whether tmux itself understands sixel, and the terminal outside it does too."""
        return self.tmux is not None and self.has_sixel and self.tmux.terminal_has_sixel


def configured_renderer() -> str | None:
    """Return the renderer that $CFGTUI_RENDERER names, or None to detect one."""
    name = os.environ.get("CFGTUI_RENDERER", "").strip().lower() or "auto"
    if name not in ("auto", *RENDERERS):
        raise UserError(f"CFGTUI_RENDERER is auto, {', '.join(RENDERERS)} or unset, not {name!r}.")
    return None if name == "auto" else name


def _cell_size_from_kernel() -> Size | None:
    """Divide the window's size in pixels by its size in cells, if the kernel knows both."""
    try:
        window_size = fcntl.ioctl(_STDIN, termios.TIOCGWINSZ, bytes(8))
    except OSError:
        return None
    rows, columns, width, height = struct.unpack("4H", window_size)
    if 0 < columns <= width and 0 < rows <= height:
        return width // columns, height // rows
    return None
