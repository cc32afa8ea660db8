"""A form whose text is stored as it is typed, so that a crash or a lost connection loses none."""

from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar

from textual import on
from textual.binding import BindingType
from textual.widgets import TextArea

from cfgtui.engine.annotation.editing import Edit
from cfgtui.store.errors import UserError
from cfgtui.tui.keys import bind
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.work import WorkScreen
from cfgtui.tui.widgets.fields import ChoiceField


class AutosaveForm(FormScreen):
    """A form that autosaves its text after every change, until it is submitted or discarded."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("form.discard", "discard", "discard", priority=True)
    ]

    def __init__(
        self,
        owner: WorkScreen,
        title: str,
        fields: Sequence[Field],
        edit: Edit,
        submit: Callable[[Edit], Awaitable[str]],
        focus: str | None = None,
    ) -> None:
        super().__init__(owner, title, fields, edit.fields, lambda _: submit(self.edit), focus)
        self.initial_edit = edit
        self._work_screen = owner
        self._last_autosaved = edit
        self._is_autosaving = False

    @property
    def edit(self) -> Edit:
        """The edit, with the text that is in the fields now."""
        return self.initial_edit.with_fields(self.values)

    def after_change(self) -> None:
        """React to a change in any field. Subclasses override this."""

    async def action_leave(self) -> None:
        """Close the form, and leave its text to be resumed later."""
        await self._work_screen.act(self._work_screen.edit_store.autosave, self.edit)
        self.close("Your text is kept, unsaved." if self.edit.is_changed else "")

    async def action_submit(self) -> None:
        """Submit the form.

        It autosaves first, so that no later autosave can bring the submitted text back.
        """
        await self._autosave()
        await super().action_submit()

    async def action_discard(self) -> None:
        """Close the form, and delete its unsaved text.

        It autosaves first, so that no later autosave can bring the discarded text back.
        """
        await self._autosave()
        message = await self._work_screen.act(self._work_screen.edit_store.discard, self.edit)
        self.close(message)

    @on(TextArea.Changed)
    @on(ChoiceField.Changed)
    def _handle_change(self) -> None:
        self.message.show_message("")
        self.after_change()
        if not self._is_autosaving:
            self._is_autosaving = True
            self.run_worker(self._autosave_until_current())

    async def _autosave_until_current(self) -> None:
        try:
            while self._last_autosaved != self.edit:
                await self._autosave()
        except UserError as error:
            self.message.show_error(f"Your text is only on this screen. {error}")
        finally:
            self._is_autosaving = False

    async def _autosave(self) -> None:
        screen = self._work_screen
        edit = self.edit
        self._last_autosaved = edit
        screen.title_bar.set(save_state="keeping…")
        await screen.app_context.run_action(screen.edit_store.autosave, edit)
        # Another autosave may have begun while this one was being written.
        screen.title_bar.set(save_state="text kept" if self._last_autosaved is edit else "keeping…")
