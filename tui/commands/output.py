"""Print a command's output. Results go to stdout, and everything else to stderr."""

import json
import os
import sys

from rich.console import Console, RenderableType

from cfgtui.tui.commands.json_keys import to_json_value
from cfgtui.tui.formatting import escape_control_characters

_PIPED_WIDTH = 200


def print_text(text: str) -> None:
    """Print plain text, with control characters escaped so that data cannot drive the terminal."""
    print(escape_control_characters(text))


def print_warning(text: str) -> None:
    """Print plain text to stderr, where it does not disturb a script that reads the result."""
    print(escape_control_characters(text), file=sys.stderr)


def print_rich(report: RenderableType) -> None:
    """Print a table or another Rich object, at the terminal's width or, when piped, a wide one."""
    has_width = sys.stdout.isatty() or "COLUMNS" in os.environ
    Console(width=None if has_width else _PIPED_WIDTH).print(report)


def print_json(value: object) -> None:
    """Print a value as JSON. A record is printed with the keys that `json_keys.py` declares."""
    print(json.dumps(to_json_value(value), indent=2, allow_nan=False))


def print_result(as_json: bool, value: object, shown: RenderableType) -> None:
    """Print a command's result: `value` as JSON for a script, or else `shown` for a person."""
    if as_json:
        print_json(value)
    elif isinstance(shown, str):
        print_text(shown)
    else:
        print_rich(shown)
