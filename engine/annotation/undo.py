"""Take an action back. An undo adds a record to the history, and never removes one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from cfgtui.store.errors import UserError

Position = TypeVar("Position")


@dataclass(frozen=True)
class Undo:
    """How to revert one action, and the message to show once it is reverted."""

    revert: Callable[[], None]
    message: str


class UndoStack(Generic[Position]):
    """A session's actions, each with the position to return to when it is undone."""

    def __init__(self) -> None:
        self._entries: list[tuple[Undo, Position]] = []

    def push(self, undo: Undo | None, position: Position) -> None:
        """Remember an action. None stands for one that changed nothing, and is ignored."""
        if undo:
            self._entries.append((undo, position))

    def pop(self) -> tuple[str, Position]:
        """Revert the latest action, and return its message and position.

        An undo that is refused leaves the stack too, so that it does not block the earlier ones.
        """
        if not self._entries:
            raise UserError("There is nothing to undo.")
        undo, position = self._entries.pop()
        undo.revert()
        return undo.message, position
