"""A full-screen page of text, such as the help or an item's history."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import ModalScreen

from cfgtui.tui.keys import bind
from cfgtui.tui.widgets.bars import KeyLine, MessageLine
from cfgtui.tui.widgets.panel import Panel

_LINES_PER_SCROLL = 3


class PageScreen(ModalScreen[None]):
    """One scrolling panel on top of another screen. The caller fills `panel`."""

    DEFAULT_CSS = "PageScreen { background: $background; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("app.down", "scroll_text(1)", "scroll"),
        bind("app.up", "scroll_text(-1)"),
        bind("app.back", "dismiss", "back"),
        bind("app.quit", "dismiss"),
        bind("app.help", "dismiss"),
    ]

    def __init__(self, title: str) -> None:
        super().__init__()
        self.panel = Panel("page", title)

    def compose(self) -> ComposeResult:
        """Put the panel above the message and the keys."""
        yield self.panel
        yield MessageLine()
        yield KeyLine()

    def action_scroll_text(self, step: int) -> None:
        """Scroll down (1) or up (-1)."""
        self.panel.scroll_lines(_LINES_PER_SCROLL * step)
