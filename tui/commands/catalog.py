"""List the commands that the app offers as forms. It is read from the command line itself."""

from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from typer.core import TyperArgument, TyperGroup, TyperOption

from cfgtui.tui.command_lines import Command, Parameter
from cfgtui.tui.commands.help_layout import COMMANDS_BY_STAGE, argument_label, summary_of

if TYPE_CHECKING:
    from typer import _click

NOT_OFFERED = ("demo", "init", "annotate", "verify", "disputes", "take", "review", "clips cut")
"""These make another project, or open a screen for which the workspace has a key."""

# These are for scripts, or would need the terminal.
_HIDDEN_PARAMETERS = ("as_json", "yes", "foreground", "mark", "sample", "open_queue")


def list_commands(root: "_click.Command") -> dict[str, Command]:
    """Describe each command below `cfgtui`, in the order of `--help`."""
    assert isinstance(root, TyperGroup)
    return {
        command.name: command
        for names in COMMANDS_BY_STAGE.values()
        for name in names
        for command in _describe(root.commands[name], name)
        if command.name not in NOT_OFFERED
    }


def _describe(command: "_click.Command", name: str) -> Iterator[Command]:
    if not isinstance(command, TyperGroup) or command.invoke_without_command:
        parameters = [
            _describe_parameter(parameter)
            for parameter in command.params
            if parameter.name not in _HIDDEN_PARAMETERS
        ]
        yield Command(name, summary_of(command), parameters)
    if isinstance(command, TyperGroup):
        for word, subcommand in command.commands.items():
            yield from _describe(subcommand, f"{name} {word}")


def _describe_parameter(parameter: "_click.core.Parameter") -> Parameter:
    assert isinstance(parameter, TyperArgument | TyperOption) and parameter.name
    is_option = isinstance(parameter, TyperOption)
    annotation = parameter.type_descriptor.annotation
    types = [annotation, *get_args(annotation)]
    enums = [one for one in types if isinstance(one, type) and issubclass(one, Enum)]
    help_text = parameter.help or ""
    if parameter.default not in (None, "", False):
        help_text += f" [default: {parameter.default}]"
    return Parameter(
        name=parameter.name,
        label=parameter.opts[0] if is_option else argument_label(parameter),
        help=help_text,
        required=parameter.required,
        is_switch=isinstance(parameter, TyperOption) and parameter.is_flag,
        repeats=parameter.multiple or parameter.nargs != 1,
        is_path=Path in types,
        choices=[member.value for enum in enums for member in enum],
    )
