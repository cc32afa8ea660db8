"""Results go to stdout, and everything else to stderr."""

import json
import sys
from collections.abc import Sequence

from rich.console import Console, RenderableType

from cfgtui.tui.documents import Block
from cfgtui.tui.documents.terminal import Drawn
from cfgtui.tui.wording import harmless

_PIPED_WIDTH = 200


def say(text: str) -> None:
    print(harmless(text))


def warn(text: str) -> None:
    print(harmless(text), file=sys.stderr)


def show(report: RenderableType) -> None:
    Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(report)


def show_document(blocks: Sequence[Block]) -> None:
    show(Drawn(blocks))


def print_json(value: object) -> None:
    print(json.dumps(value, default=vars, indent=2, allow_nan=False))
