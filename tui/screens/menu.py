"""A menu: a list that is searched by typing, from which one entry is run."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen, Screen

from cfgtui.store.errors import UserError
from cfgtui.tui.keys import bind
from cfgtui.tui.widgets.bars import KeyLine, MessageLine
from cfgtui.tui.widgets.fields import ChoiceField
from cfgtui.tui.widgets.panel import plain_title

Entries = Mapping[str, Callable[[], Awaitable[object]]]
"""What each entry does, by its label."""

_ROWS_AROUND_THE_LIST = 8


async def open_menu(screen: Screen[Any], title: str, entries: Entries) -> None:
    """Show a menu over a screen."""
    await screen.app.push_screen(MenuScreen(title, entries, screen.size.height))


class MenuScreen(ModalScreen[None]):
    """The list is filtered at each key, so keys that arrive in a burst choose what they spell."""

    DEFAULT_CSS = """
    MenuScreen { align: center top; background: $background 60%; }
    MenuScreen > Vertical {
        width: 110; max-width: 96%; height: auto; margin-top: 2; padding: 0 1;
        border: heavy $accent; background: $background;
        border-title-color: $foreground; border-title-style: bold;
    }
    """
    AUTO_FOCUS = "ChoiceField"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("form.done", "choose", "run it", priority=True),
        bind("form.leave", "dismiss", "leave", priority=True),
    ]

    def __init__(self, title: str, entries: Entries, screen_height: int) -> None:
        super().__init__()
        self._menu_title = title
        self._entries = entries
        rows = max(1, screen_height - _ROWS_AROUND_THE_LIST)
        labels = {label: label for label in entries}
        self._list = ChoiceField("menu", next(iter(entries)), labels, list_rows=rows)

    def compose(self) -> ComposeResult:
        """Put the list in a box."""
        with Vertical() as box:
            box.border_title = plain_title(self._menu_title)
            yield self._list
            yield MessageLine()
        yield KeyLine()

    async def on_choice_field_clicked(self) -> None:
        """Run the entry that was clicked."""
        self.app.call_later(self.app.run_action, "choose", self)

    async def action_choose(self) -> None:
        """Close the menu, and run the chosen entry on the screen below."""
        if not self._list.has_match:
            raise UserError("Nothing matches.")
        await self.app.pop_screen()
        await self._entries[self._list.value]()
