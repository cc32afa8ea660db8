"""Taking an action back. An undo adds a record to the history, and never removes one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from cfgtui.store.errors import UserError

P = TypeVar("P")


@dataclass(frozen=True)
class Undo:
    revert: Callable[[], None]
    outcome: str
    """What to tell the person afterwards."""


class UndoStack(Generic[P]):
    """One sitting's actions, each with the place where it was taken."""

    def __init__(self) -> None:
        self._steps: list[tuple[Undo, P]] = []

    def push(self, undo: Undo | None, place: P) -> None:
        if undo:
            self._steps.append((undo, place))

    def pop(self) -> tuple[str, P]:
        """Revert the latest action. One that is refused leaves the stack too, to free the rest."""
        if not self._steps:
            raise UserError("There is nothing to undo.")
        undo, place = self._steps.pop()
        undo.revert()
        return undo.outcome, place
