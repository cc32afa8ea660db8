"""Write the reference of every command and key, from the code."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer
from typer.core import TyperGroup, TyperOption

from cfgtui.tui.commands import cli
from cfgtui.tui.commands.help_layout import COMMANDS_BY_STAGE, argument_label, arguments_of
from cfgtui.tui.keys import DEFAULT_KEYS

if TYPE_CHECKING:
    from typer._click import Command


def reference() -> str:
    """Return the text of docs/reference.md, with the commands grouped as `--help` groups them."""
    root = typer.main.get_command(cli)
    assert isinstance(root, TyperGroup)
    lines = ["# Reference", "", "`make reference` writes this page from the code."]
    lines += ["", "| stage | commands |", "| --- | --- |"]
    for stage, names in COMMANDS_BY_STAGE.items():
        anchor = stage.lower().replace(" ", "-")
        lines.append(f"| [{stage}](#{anchor}) | {', '.join(f'`{name}`' for name in names)} |")

    lines += ["", "## Global options", *_command_lines(root, "cfgtui")]
    for stage, names in COMMANDS_BY_STAGE.items():
        lines += ["", f"## {stage}"]
        for name in names:
            lines += _command_and_subcommand_lines(root.commands[name], f"cfgtui {name}")

    lines += ["", "## Keys", "", "| id | keys | does |", "| --- | --- | --- |"]
    for key_id, key in DEFAULT_KEYS.items():
        key_names = " ".join(f"`{name}`" for name in key.keys)
        lines.append(f"| {key_id} | {key_names} | {key.description} |")
    return "\n".join(lines) + "\n"


def _command_and_subcommand_lines(command: "Command", name: str) -> Iterator[str]:
    yield from _command_lines(command, name)
    if isinstance(command, TyperGroup):
        for word, subcommand in command.commands.items():
            yield from _command_and_subcommand_lines(subcommand, f"{name} {word}")


def _command_lines(command: "Command", name: str) -> Iterator[str]:
    """Yield a command's heading and description, and a bullet for each argument and option."""
    usage = " ".join([name, *map(argument_label, arguments_of(command))])
    yield from ("", f"### `{usage}`", "", _as_markdown(command.help or ""))
    if command.params:
        yield ""
    context = typer.Context(command)
    for parameter in command.params:
        # The help record is the row that `--help` prints, so it includes the default.
        if record := parameter.get_help_record(context):
            label, description = record
            if not isinstance(parameter, TyperOption):
                label = argument_label(parameter)
            yield f"- `{label}`: {_as_markdown(description)}"


def _as_markdown(help_text: str) -> str:
    """Put help on one line, and escape each `<` that Markdown would take for an HTML tag."""
    return re.sub(r"<(?=[a-z])", r"\\<", " ".join(help_text.split()))


if __name__ == "__main__":
    print(reference(), end="")
