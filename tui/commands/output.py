"""Results go to stdout, and everything else to stderr."""

import json
import sys

from rich.console import Console, RenderableType

from cfgtui.tui.wording import harmless

_PIPED_WIDTH = 200


def say(text: str) -> None:
    print(harmless(text))


def warn(text: str) -> None:
    print(harmless(text), file=sys.stderr)


def show(report: RenderableType) -> None:
    Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(report)


def print_json(value: object) -> None:
    print(json.dumps(value, default=vars, indent=2, allow_nan=False))


def tell(as_json: bool, value: object, shown: RenderableType) -> None:
    """A command's result: as JSON, or else for a person."""
    if as_json:
        print_json(value)
    elif isinstance(shown, str):
        say(shown)
    else:
        show(shown)
