"""A form whose text is kept as it is typed, and the screens that have such forms."""

from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar, Protocol, TypeVarTuple

from textual import on
from textual.binding import BindingType
from textual.widgets import TextArea

from cfgtui.engine.annotation.editing import Edit
from cfgtui.store.errors import UserError
from cfgtui.tui.keys import bind
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.video import VideoScreen
from cfgtui.tui.widgets.fields import ChoiceField

Args = TypeVarTuple("Args")

PICK_BINDINGS: list[BindingType] = [bind(f"pick.option_{n}", f"pick({n})") for n in range(1, 10)]


class EditStore(Protocol):
    def keep(self, edit: Edit) -> None: ...

    def discard(self, edit: Edit) -> str: ...


class WorkScreen(VideoScreen):
    """A person acts on the actions thread, and the screen then shows where that leaves them."""

    keeper: EditStore

    async def act(self, action: Callable[[*Args], object], *arguments: *Args) -> str:
        outcome = await self.draw_after(lambda: action(*arguments))
        said = outcome if isinstance(outcome, str) else ""
        self.message.say(said)
        return said

    async def draw_after(self, work: Callable[[], object]) -> object:
        raise NotImplementedError


class AutosaveForm(FormScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("form.discard", "discard", "discard", priority=True)
    ]

    def __init__(
        self,
        over: WorkScreen,
        title: str,
        fields: Sequence[Field],
        edit: Edit,
        submit: Callable[[Edit], Awaitable[str]],
        focus: str | None = None,
    ) -> None:
        super().__init__(over, title, fields, edit.fields, lambda _: submit(self.edit), focus)
        self.begun = self._kept = edit
        self._work = over
        self._keeping = False

    @property
    def edit(self) -> Edit:
        return self.begun.with_fields(self.values)

    def typed(self) -> None:
        """A field has changed."""

    @on(TextArea.Changed)
    @on(ChoiceField.Changed)
    def _changed(self) -> None:
        self.message.say("")
        self.typed()
        if not self._keeping:
            self._keeping = True
            self.run_worker(self._keep_up())

    async def action_leave(self) -> None:
        await self._work.act(self._work.keeper.keep, self.edit)
        self.close("" if self.edit.fields == self.edit.original else "Your text is kept, unsaved.")

    # Keeping first means that no late keeping brings back text that was saved or discarded.
    async def action_submit(self) -> None:
        await self._keep()
        await super().action_submit()

    async def action_discard(self) -> None:
        await self._keep()
        self.close(await self._work.act(self._work.keeper.discard, self.edit))

    async def _keep_up(self) -> None:
        try:
            while self._kept != self.edit:
                await self._keep()
        except UserError as error:
            self.message.show_error(f"Your text is only on this screen. {error}")
        finally:
            self._keeping = False

    async def _keep(self) -> None:
        self._kept = edit = self.edit
        self.over.bar.set(saved="keeping…")
        await self.over.app_context.run_action(self._work.keeper.keep, edit)
        self.over.bar.set(saved="text kept" if self._kept is edit else "keeping…")
