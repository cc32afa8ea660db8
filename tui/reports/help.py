"""The help: what a screen is for, and its keys as this person has them."""

from collections.abc import Iterable

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from cfgtui.tui import keys
from cfgtui.tui.formatting import plain_text

_HEADINGS = {
    "item": "The selected item",
    "exam": "Answering",
    "review": "Review",
    "trace": "Traces",
    "sample": "The blind sample",
    "tools": "Tools",
    "work": "Moving",
    "dashboard": "Dashboard",
    "video": "Video",
    "form": "In a form",
    "app": "Everywhere",
}


def help_page(about: str, ids: Iterable[str]) -> RenderableType:
    tables: dict[str, Table] = {}
    for id in ids:
        if heading := _HEADINGS.get(id.partition(".")[0]):
            grid = tables.setdefault(heading, Table.grid(padding=(0, 2)))
            grid.add_row(
                plain_text(keys.key_label(id, every=True), "bold"), keys.DEFAULT_KEYS[id].does
            )
    sections = [
        Group(Text.assemble((heading, "underline")), grid, "") for heading, grid in tables.items()
    ]
    remapping = f"Keys can be changed in {keys.keys_path()}; `cfgtui keys` lists their ids."
    return Group(
        plain_text(about), "", Columns(sections, padding=(0, 3)), plain_text(remapping, "dim")
    )
