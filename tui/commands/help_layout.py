"""The layout of `--help`: commands by stage of the work, whole summaries and plain usage lines."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import typer
from typer.core import TyperCommand, TyperGroup

if TYPE_CHECKING:
    from typer._click import Command, Context, HelpFormatter
    from typer._click.core import Parameter

COMMANDS_BY_STAGE = {
    "Set up": ("demo", "init", "doctor", "keys", "backup"),
    "Build the benchmark": (
        "import",
        "clips",
        "draft",
        "filter",
        "annotate",
        "verify",
        "disputes",
        "items",
        "history",
        "videos",
    ),
    "Change many things": ("bulk", "changes", "undo"),
    "Lead the team": ("status", "progress", "assign", "unclaim", "gold", "agreement"),
    "Run models": (
        "run",
        "sweep",
        "runs",
        "judge",
        "take",
        "engine",
        "frames",
        "tools",
        "finetune",
        "merge",
    ),
    "Compare": ("score", "replies", "reparse", "audit", "review", "calibration", "failures"),
    "Publish": ("suspects", "shortcuts", "balance", "freeze", "releases", "stats", "export"),
}
"""Every top-level command, in the order in which a project first needs it."""


class PlainCommand(TyperCommand):
    """A command whose help shows an argument as `RUN`, where Typer shows `{RUN}` or `RUN <str>`."""

    def collect_usage_pieces(self, ctx: "Context") -> list[str]:
        """Return the words of the usage line that follow the command's name."""
        return ["[OPTIONS]", *map(argument_label, arguments_of(self))]

    def format_options(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        """Write the list of arguments, and then the list of options."""
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if (record := parameter.get_help_record(ctx)) is None:
                continue
            label, description = record
            if parameter.param_type_name == "argument":
                sections["Arguments"].append((argument_label(parameter), description))
            else:
                sections["Options"].append((label, description))
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


class PlainGroup(TyperGroup):
    """A group of commands whose help wraps a long summary, where Typer cuts it off."""

    def command_sections(self) -> Mapping[str, Sequence[str]]:
        """Return the names of the commands to list under each heading."""
        return {"Commands": list(self.commands)}

    def format_commands(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        """Write each section's commands, with the summaries of all sections in one column."""
        width = max(map(len, self.commands))
        for title, names in self.command_sections().items():
            rows = [(name.ljust(width), summary_of(self.commands[name])) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


class RootGroup(PlainGroup):
    """The `cfgtui` command itself, whose help lists the commands by stage of the work."""

    def command_sections(self) -> Mapping[str, Sequence[str]]:
        """Return the commands of each stage."""
        return COMMANDS_BY_STAGE


def apply_help_layout(app: typer.Typer) -> None:
    """Give this layout to every command and group below `app`, so that none has to ask for it."""
    for command in app.registered_commands:
        command.cls = PlainCommand
    for group in app.registered_groups:
        assert group.typer_instance
        group.cls = PlainGroup
        apply_help_layout(group.typer_instance)


def summary_of(command: "Command") -> str:
    """Return the first sentence of a command's help."""
    text = " ".join((command.help or "").split())
    return re.split(r"(?<=\.) ", text, maxsplit=1)[0]


def arguments_of(command: "Command") -> list["Parameter"]:
    """Return a command's positional arguments, without its options."""
    return [parameter for parameter in command.params if parameter.param_type_name == "argument"]


def argument_label(argument: "Parameter") -> str:
    """Return `NAME`, in brackets if the argument is optional, and with `...` if it repeats."""
    label = (argument.metavar or argument.name or "").strip("[].").upper()
    if not argument.required:
        label = f"[{label}]"
    if argument.nargs != 1:
        label += "..."
    return label
