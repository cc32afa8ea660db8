"""A page of text over the whole screen, as the help and an item's history are."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import ModalScreen

from cfgtui.tui.keys import bind
from cfgtui.tui.widgets.bars import KeyLine, MessageLine
from cfgtui.tui.widgets.panel import Panel


class PageScreen(ModalScreen[None]):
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
        yield self.panel
        yield MessageLine()
        yield KeyLine()

    def action_scroll_text(self, by: int) -> None:
        self.panel.scroll_lines(3 * by)
