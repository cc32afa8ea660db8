"""A form that lies over the right of a screen, so that the video stays in view."""

import os
import shlex
import subprocess
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import BindingType
from textual.containers import Vertical, VerticalScroll
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.widgets import Label, Static

from cfgtui.engine.annotation.forms import Fields
from cfgtui.store.errors import UserError
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.keys import bind
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.terminal.canvas_app import HasPicture
from cfgtui.tui.widgets.bars import KeyLine, MessageLine
from cfgtui.tui.widgets.fields import ChoiceField, TextField
from cfgtui.tui.widgets.panel import title_of


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    choices: Mapping[str, str] | None = None
    """Each value's label. Without choices, the field takes text."""


class FormScreen(ModalScreen[None], HasPicture):
    """`submit` returns what to say afterwards. If it raises, the form stays as it is."""

    CSS_PATH = "form.tcss"
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("form.save", "submit", "save", priority=True),
        bind("form.done", "enter", "done", priority=True),
        bind("form.leave", "leave", "leave", priority=True),
        bind("form.next_frame", "step(1)", "frame", priority=True),
        bind("form.previous_frame", "step(-1)", priority=True),
        bind("form.editor", "edit_outside", "$EDITOR", priority=True),
    ]
    PROSE: ClassVar[bool] = False
    """Whether enter starts a new line. If not, it submits."""

    def __init__(
        self,
        over: BaseScreen,
        title: str,
        fields: Sequence[Field],
        values: Fields,
        submit: Callable[[Fields], Awaitable[str]],
        focus: str | None = None,
    ) -> None:
        super().__init__()
        self.over = over
        self.message = MessageLine()
        self.aside = Static(id="aside")
        self.warnings = Static(id="warnings")
        self.inputs = {field.name: _input(field, values.get(field.name, "")) for field in fields}
        self.labels = {field.name: Label(plain_text(field.label)) for field in fields}
        self._title = title
        self._submit = submit
        self._first = focus or fields[0].name

    @property
    def values(self) -> dict[str, str]:
        return {name: field.value for name, field in self.inputs.items()}

    async def open(self) -> None:
        self.over.minimize()
        await self.over.app.push_screen(self)
        self.set_focus(self.inputs[self._first])

    def compose(self) -> ComposeResult:
        with Vertical(id="form") as box:
            box.border_title = title_of(self._title)
            if len(self.inputs) > 1:
                box.border_subtitle = title_of("tab: next field")
            with VerticalScroll(can_focus=False):
                yield self.aside
                for name, field in self.inputs.items():
                    yield self.labels[name]
                    yield field
            yield self.warnings
            yield self.message
        yield KeyLine()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "enter":
            return not self.PROSE
        if action == "step":
            return hasattr(self.over, "action_step")
        return self.PROSE if action == "edit_outside" else True

    async def action_submit(self) -> None:
        self.close(await self._submit(self.values))

    async def action_enter(self) -> None:
        await self.action_submit()

    async def action_leave(self) -> None:
        self.close("")

    def close(self, outcome: str) -> None:
        self.over.message.say(outcome)
        self.dismiss()

    async def action_step(self, frames: int) -> None:
        await self.over.run_action(f"step({frames})")

    def picture_region(self) -> Region | None:
        region = self.over.picture_region()
        covered = region and any(part.region.overlaps(region) for part in self.children)
        return None if covered else region

    def action_edit_outside(self) -> None:
        if isinstance(field := self.focused, TextField):
            try:
                with self.app.suspend():
                    edited = _edited(field.value)
            except SuspendNotSupported as error:
                raise UserError("This terminal cannot be handed to an editor.") from error
            if isinstance(edited, UserError):
                raise edited
            field.replace(edited, (0, 0), field.document.end)


def _input(field: Field, value: str) -> TextField | ChoiceField:
    if field.choices is None:
        return TextField(field.name, value)
    return ChoiceField(field.name, value, field.choices)


def _edited(text: str) -> str | UserError:
    """An error is returned, since one raised inside `suspend` would leave the app suspended."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with TemporaryDirectory() as folder:
        path = Path(folder, "cfgtui.txt")
        try:
            path.write_text(f"{text}\n", encoding="utf-8")
            subprocess.run([*shlex.split(editor), path], check=True)
            return path.read_text(encoding="utf-8", errors="replace").strip()
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            return UserError(f"The editor {editor!r} failed. Check $EDITOR. The cause: {error}")
