"""A form that covers the right side of a screen, so that the video stays in view."""

import os
import shlex
import subprocess
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

from rich.text import Text
from textual import events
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
from cfgtui.tui.widgets.panel import plain_title

NO_OR_YES = {"": "no", "1": "yes"}

_MIN_WIDTH = 40


@dataclass(frozen=True)
class Field:
    """The description of one field of a form."""

    name: str
    label: str
    choices: Mapping[str, str] | None = None
    """The label of each value. A field without choices takes text."""
    hint: str = ""
    """What follows the label, which then stands out."""


class FormScreen(ModalScreen[None], HasPicture):
    """A form on top of its `owner` screen.

    `submit` gets the fields' values, and returns the message that the owner shows once the form
    has closed. If it raises, the form stays open with its text.
    """

    CSS_PATH = "form.tcss"
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("form.save", "submit", "save", priority=True),
        bind("form.done", "enter", "done", priority=True),
        bind("form.leave", "leave", "leave", priority=True),
        bind("form.play", "video('play')", "play", priority=True),
        bind("form.next_frame", "video('step(1)')", "frame", priority=True),
        bind("form.previous_frame", "video('step(-1)')", priority=True),
        bind("form.next_second", "video('jump(1)')", "+1 s", priority=True),
        bind("form.previous_second", "video('jump(-1)')", "−1 s", priority=True),
        bind("form.next_five_seconds", "video('jump(5)')", priority=True),
        bind("form.previous_five_seconds", "video('jump(-5)')", priority=True),
        bind("form.loop", "video('loop')", "loop", priority=True),
        bind("form.editor", "external_editor", "$EDITOR", priority=True),
    ]
    MULTILINE: ClassVar[bool] = False
    """Whether enter starts a new line instead of submitting, and $EDITOR is offered."""

    def __init__(
        self,
        owner: BaseScreen,
        title: str,
        fields: Sequence[Field],
        values: Fields,
        submit: Callable[[Fields], Awaitable[str]],
        focus: str | None = None,
    ) -> None:
        super().__init__()
        self.owner = owner
        self.message = MessageLine()
        self.preamble = Static(id="aside")
        """Text above the fields, such as the question that the form is about."""
        self.warnings = Static(id="warnings")
        self.inputs = {
            field.name: _make_input(field, values.get(field.name, "")) for field in fields
        }
        self.labels = {field.name: Label(_label_text(field)) for field in fields}
        self.width_share = 0.5
        self._box = Vertical(id="form")
        self._form_title = title
        self._submit = submit
        self._first_focus = focus or fields[0].name

    @property
    def values(self) -> dict[str, str]:
        """What is in each field now, by the field's name."""
        return {name: widget.value for name, widget in self.inputs.items()}

    async def open(self) -> None:
        """Show the form, and focus its first field or the one that `focus` names."""
        self.owner.minimize()
        self._fit_width(self.owner.size.width)
        await self.owner.app.push_screen(self)
        self.set_focus(self.inputs[self._first_focus])

    def close(self, message: str) -> None:
        """Close the form, and show a message on the screen below it."""
        self.owner.message.show_message(message)
        self.owner.make_room(None)
        self.dismiss()

    def on_resize(self, event: events.Resize) -> None:
        """Keep the form's share of the width."""
        self._fit_width(event.size.width)

    def _fit_width(self, screen_width: int) -> None:
        width = max(_MIN_WIDTH, round(screen_width * self.width_share))
        self._box.styles.width = width
        self.owner.make_room(width)

    def compose(self) -> ComposeResult:
        """Stack the labelled fields in a box, above the warnings and the message."""
        with self._box as box:
            box.border_title = plain_title(self._form_title)
            if len(self.inputs) > 1:
                box.border_subtitle = plain_title("tab: next field")
            with VerticalScroll(can_focus=False):
                yield self.preamble
                for name, widget in self.inputs.items():
                    yield self.labels[name]
                    yield widget
            yield self.warnings
            yield self.message
        yield KeyLine()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Switch off the keys that do not apply to this form."""
        if action == "enter":
            return not self.MULTILINE
        if action == "external_editor":
            return self.MULTILINE
        if action == "video":
            return hasattr(self.owner, "action_step")
        return True

    def picture_region(self) -> Region | None:
        """Return where the owner's video is drawn, or None if the form covers any of it."""
        region = self.owner.picture_region()
        if region and any(child.region.overlaps(region) for child in self.children):
            return None
        return region

    async def action_submit(self) -> None:
        """Submit the values, and close the form if they are accepted."""
        self.close(await self._submit(self.values))

    async def action_enter(self) -> None:
        """Submit the form. This is an action of its own so that it can be switched off."""
        await self.action_submit()

    async def action_leave(self) -> None:
        """Close the form without submitting it."""
        self.close("")

    async def action_video(self, action: str) -> None:
        """Play, step, jump or loop the video beside the form."""
        await self.owner.run_action(action)

    def action_external_editor(self) -> None:
        """Edit the focused text field in the person's own editor."""
        field = self.focused
        if not isinstance(field, TextField):
            return
        try:
            with self.app.suspend():
                text_or_error = _run_editor(field.value)
        except SuspendNotSupported as error:
            raise UserError("This terminal cannot be handed to an editor.") from error
        if isinstance(text_or_error, UserError):
            raise text_or_error
        field.replace(text_or_error, (0, 0), field.document.end)


def _label_text(field: Field) -> Text:
    if not field.hint:
        return plain_text(field.label)
    return Text.assemble(plain_text(field.label, "bold cyan"), "  ", plain_text(field.hint))


def _make_input(field: Field, value: str) -> TextField | ChoiceField:
    if field.choices is None:
        return TextField(field.name, value)
    return ChoiceField(field.name, value, field.choices)


def _run_editor(text: str) -> str | UserError:
    """Let the person edit a text in $VISUAL or $EDITOR, and return the result.

    An error is returned and not raised, because raising inside `suspend` leaves the app suspended.
    """
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with TemporaryDirectory() as folder:
        path = Path(folder, "cfgtui.txt")
        try:
            path.write_text(f"{text}\n", encoding="utf-8")
            subprocess.run([*shlex.split(editor), path], check=True)
            return path.read_text(encoding="utf-8", errors="replace").strip()
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            return UserError(f"The editor {editor!r} failed. Check $EDITOR. The cause: {error}")
