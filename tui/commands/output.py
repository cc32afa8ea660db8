"""Results go to stdout, and everything else to stderr."""

import json
import sys

from rich.console import Console, RenderableType

from cfgtui.tui.formatting import escape_control_characters

_PIPED_WIDTH = 200


def print_text(text: str) -> None:
    print(escape_control_characters(text))


def print_warning(text: str) -> None:
    print(escape_control_characters(text), file=sys.stderr)


def print_rich(report: RenderableType) -> None:
    Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(report)


def print_json(value: object) -> None:
    print(json.dumps(value, default=vars, indent=2, allow_nan=False))


def print_result(as_json: bool, value: object, shown: RenderableType) -> None:
    """A command's result: as JSON, or else for a person."""
    if as_json:
        print_json(value)
    elif isinstance(shown, str):
        print_text(shown)
    else:
        print_rich(shown)
