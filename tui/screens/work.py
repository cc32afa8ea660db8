"""The base of the screens on which a person works through items or answers one by one."""

from collections.abc import Callable
from typing import Protocol, TypeVarTuple

from textual.binding import BindingType

from cfgtui.engine.annotation.editing import Edit
from cfgtui.tui.keys import bind
from cfgtui.tui.screens.video import VideoScreen

Args = TypeVarTuple("Args")

PICK_BINDINGS: list[BindingType] = [
    bind(f"pick.option_{number}", f"pick({number})") for number in range(1, 10)
]


class EditStore(Protocol):
    """Where a screen's forms put their unsaved text."""

    def autosave(self, edit: Edit) -> None:
        """Autosave a form's text."""

    def discard(self, edit: Edit) -> str:
        """Delete a form's unsaved text, and return the message to show."""


class WorkScreen(VideoScreen):
    """A screen that runs each action off the event loop, and then draws the resulting state."""

    edit_store: EditStore
    """A screen that opens an `AutosaveForm` must set this."""

    async def act(self, action: Callable[[*Args], object], *arguments: *Args) -> str:
        """Run an action and redraw. If the action returns a message, show it and return it."""
        outcome = await self.run_and_draw(lambda: action(*arguments))
        message = outcome if isinstance(outcome, str) else ""
        self.message.show_message(message)
        return message

    async def run_and_draw(self, action: Callable[[], object]) -> object:
        """Run an action on the actions thread, redraw, and return the action's result."""
        raise NotImplementedError
