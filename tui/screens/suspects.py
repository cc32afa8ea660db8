"""The queue of suspect questions."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import BindingType

from cfgtui.engine.annotation.cursor import CursorView
from cfgtui.engine.annotation.suspect_queue import RANDOM_EVERY, SuspectSession
from cfgtui.tui.keys import bind
from cfgtui.tui.reports.suspects import tally_text
from cfgtui.tui.screens.annotate import AnnotateScreen


class SuspectsScreen(AnnotateScreen):
    """The annotation screen, in the order of the evidence against each question."""

    SESSION = SuspectSession
    EMPTY_MESSAGE = "No question is left to check."
    DESCRIPTION = (
        "The questions that are likeliest to be faulty, with the reasons. A number makes that "
        "option the right one. A question that you clear stays cleared until there is new evidence "
        f"against it. One question in {RANDOM_EVERY} is drawn at random, to estimate the faults "
        "that remain: look at it as closely, and do not skip it. Stop when the latest suspects are "
        "seldom faulty."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("item.approve", "approve", "clear"),
        bind("item.likelier", "take_likely_answer", "take the likelier"),
        bind("item.gated", "toggle_gated"),
        bind("item.new", "new_question"),
    ]

    session: SuspectSession
    _tally = ""

    async def action_take_likely_answer(self) -> None:
        """Make the likelier option the right one."""
        await self.act(self.session.take_likely_answer)

    async def action_filter_items(self) -> None:
        """Say that this queue has no filter."""
        self.message.show_message("The suspects cannot be filtered, as that would bias the sample.")

    async def run_and_draw(self, action: Callable[[], object]) -> object:
        """Run an action, and count the checks again."""
        outcome = await super().run_and_draw(action)
        self._tally = tally_text(await self.app_context.run_action(self.session.progress))
        self.title_bar.set(position=self._tally)
        return outcome

    def _position_label(self, view: CursorView) -> str:
        return self._tally
