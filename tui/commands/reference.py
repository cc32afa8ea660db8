"""Write the reference of every command and key, from the code."""

from collections.abc import Iterator
from typing import Any

import typer

from cfgtui.tui.commands import cli
from cfgtui.tui.keys import DEFAULT_KEYS


def reference() -> str:
    lines = [
        "# Reference",
        "",
        "`make reference` writes this page from the code.",
        "",
        "## Commands",
    ]
    lines += _command(typer.main.get_command(cli), "cfgtui")
    lines += ["", "## Keys", "", "| id | keys | does |", "| --- | --- | --- |"]
    for id, key in DEFAULT_KEYS.items():
        lines.append(f"| {id} | {' '.join(f'`{each}`' for each in key.keys)} | {key.does} |")
    return "\n".join(lines) + "\n"


def _command(command: Any, name: str) -> Iterator[str]:
    options = [each for each in command.params if each.param_type_name == "option"]
    arguments = [each for each in command.params if each not in options]
    usage = " ".join([name, *(each.metavar or each.name.upper() for each in arguments)])
    yield from ("", f"### `{usage}`", "", " ".join((command.help or "").split()))
    yield from [""] * bool(options or any(each.help for each in arguments))
    yield from (f"- `{each.metavar}`: {each.help}" for each in arguments if each.help)
    for each in options:
        value = "" if each.is_flag else f" {each.metavar or each.name.upper()}"
        yield f"- `{each.opts[0]}{value}`" + f": {each.help}" * bool(each.help)
    for word, inner in getattr(command, "commands", {}).items():
        yield from _command(inner, f"{name} {word}")


if __name__ == "__main__":
    print(reference(), end="")
