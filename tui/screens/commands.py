"""Start any command from the app: a form made from its options, and a page for its output."""

import asyncio
import os
import re
import shlex
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from cfgtui.engine.annotation.forms import Fields
from cfgtui.store.errors import UserError
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.command_lines import Command, Parameter
from cfgtui.tui.formatting import join_names, plain_text
from cfgtui.tui.keys import bind, key_label
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.form import NO_OR_YES, Field, FormScreen
from cfgtui.tui.screens.page import PageScreen
from cfgtui.tui.widgets.bars import MessageLine

Values = Mapping[str, Sequence[str]]

_QUESTION = b"[y/N] "
_MAX_OUTPUT_BYTES = 200_000


async def open_command(screen: BaseScreen, name: str, **given: Sequence[str]) -> None:
    """Ask for the parameters that are not `given`, if any are left, and run the command."""
    command = screen.app_context.commands[name]
    asked = [
        parameter
        for parameter in command.parameters
        if parameter.name not in given and not (given and parameter.name == "dry_run")
    ]
    if asked:
        await CommandForm(screen, command, asked, given).open()
    else:
        await run_command(screen, name, **given)


async def run_command(screen: BaseScreen, name: str, **given: Sequence[str]) -> None:
    """Run a command with these values, and its defaults for the rest."""
    arguments = screen.app_context.commands[name].arguments(given)
    await screen.app.push_screen(CommandPage(screen.app_context, arguments))


class CommandForm(FormScreen):
    """A field for each parameter. It stays open, with its text, if the command refuses it."""

    def __init__(
        self, owner: BaseScreen, command: Command, asked: Sequence[Parameter], given: Values
    ) -> None:
        self._command = command
        self._asked = sorted(asked, key=lambda one: (one.is_option, not one.required))
        self._given = given
        fields = [_field(parameter) for parameter in self._asked]
        # A job goes on in the background, and the title bar shows its progress.
        super().__init__(owner, f"cfgtui {command.name}", fields, {"detach": "1"}, self._run)
        subjects = join_names([value for values in given.values() for value in values])
        summary = f"{command.summary} For {subjects}." if subjects else command.summary
        self.preamble.update(plain_text(f"{summary}\n", "bold"))

    async def action_submit(self) -> None:
        """Run the command, and leave the form open behind its output."""
        await self._run(self.values)

    async def _run(self, fields: Fields) -> str:
        values = {
            parameter.name: parameter.parse(fields[parameter.name]) for parameter in self._asked
        }
        page = CommandPage(
            self.owner.app_context, self._command.arguments(values | dict(self._given))
        )

        def close_if_done(_: None) -> None:
            if page.status == 0 and not values.get("dry_run"):
                self.close("")

        await self.app.push_screen(page, close_if_done)
        return ""


class CommandPage(PageScreen):
    """Runs a command in a process of its own, shows what it prints, and passes on a yes or a no."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind("confirm.yes", "answer('y')"),
        bind("confirm.no", "answer('n')"),
        bind("app.back", "leave", "back"),
        bind("app.quit", "leave"),
        bind("app.help", "leave"),
    ]

    def __init__(self, app_context: AppContext, arguments: Sequence[str]) -> None:
        super().__init__(f"cfgtui {shlex.join(arguments)}")
        self.status: int | None = None
        """The command's exit status, once it has ended."""
        project, person = app_context.project, app_context.person
        self._arguments = [f"--project={project.folder}", f"--user={person.name}", *arguments]
        self._process: asyncio.subprocess.Process | None = None
        self._output = b""
        self._has_warned = False

    async def on_mount(self) -> None:
        """Start the command."""
        width = str(max(40, self.app.size.width - 4))
        try:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-u", "-m", "cfgtui.tui", *self._arguments),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
                env=os.environ | {"COLUMNS": width, "TTY_COMPATIBLE": "1", "PYTHONUTF8": "1"},
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            self.status = 1
            self.query_one(MessageLine).show_error(f"The command could not be started: {error}.")
            return
        self.panel.show("", subtitle="running…")
        self.run_worker(self._show_output(self._process))

    async def on_unmount(self) -> None:
        """Interrupt a command that is still running, as ctrl+c would."""
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError):
                self._process.send_signal(signal.SIGINT)
            await self._process.communicate(b"")

    def action_answer(self, answer: str) -> None:
        """Answer the command's question, if it has asked one."""
        if self._process and self._process.stdin and self._output.endswith(_QUESTION):
            self._output += f"{answer}\n".encode()
            self._process.stdin.write(f"{answer}\n".encode())

    def action_leave(self) -> None:
        """Close the page. While the command is at work, that takes a second press."""
        if self.status is None and not self._output.endswith(_QUESTION) and not self._has_warned:
            self._has_warned = True
            raise UserError(f"It is still running. {key_label('app.back')} again interrupts it.")
        self.dismiss()

    async def _show_output(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdout
        while chunk := await process.stdout.read(1 << 20):
            if len(self._output) < _MAX_OUTPUT_BYTES:
                self._output += chunk
                self._draw("running…")
        self.status = await process.wait()
        self._draw("done" if self.status == 0 else f"failed, with status {self.status}")

    def _draw(self, state: str) -> None:
        text = Text.from_ansi(self._output[:_MAX_OUTPUT_BYTES].decode(errors="replace"))
        if len(self._output) >= _MAX_OUTPUT_BYTES:
            text.append("\nThe rest is left out. Run the command in a shell to see it all.", "bold")
        if is_asking := self._output.endswith(_QUESTION):
            state = (
                f"{key_label('confirm.yes')} makes the change · {key_label('confirm.no')} does not"
            )
        self.panel.show(text, subtitle=state)
        if is_asking:
            self.panel.scroll_lines(sys.maxsize)


def _field(parameter: Parameter) -> Field:
    label = f"{parameter.label} (needed)" if parameter.required else parameter.label
    hint = re.sub(r"Repeat it[^.]*\. ?", "", parameter.help)
    choices = NO_OR_YES if parameter.is_switch else None
    if parameter.repeats:
        hint += " Separate several by spaces."
    elif parameter.choices:
        choices = {"": "default"} | {choice: choice for choice in parameter.choices}
    return Field(parameter.name, label, choices, hint)
