"""The help: what a screen is for, and its keys as this person has mapped them."""

from collections.abc import Iterable

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from cfgtui.tui import keys
from cfgtui.tui.formatting import plain_text

# A key's id begins with its group. The help leaves out any group that has no heading.
_HEADINGS = {
    "item": "The selected item",
    "exam": "Answering",
    "review": "Review",
    "trace": "Traces",
    "sample": "The blind sample",
    "tools": "Tools",
    "work": "Moving",
    "clips": "Clips",
    "table": "The table",
    "tab": "Tabs",
    "dashboard": "On every tab",
    "video": "Video",
    "form": "In a form",
    "app": "Everywhere",
}


def help_page(about: str, key_ids: Iterable[str]) -> RenderableType:
    """Show a screen's description above its keys, which are grouped under headings."""
    tables: dict[str, Table] = {}
    for key_id in key_ids:
        group = key_id.partition(".")[0]
        if heading := _HEADINGS.get(group):
            table = tables.setdefault(heading, Table.grid(padding=(0, 2)))
            label = plain_text(keys.key_label(key_id, all_keys=True), "bold")
            table.add_row(label, keys.DEFAULT_KEYS[key_id].description)
    sections = [
        Group(Text.assemble((heading, "underline")), table, "") for heading, table in tables.items()
    ]
    footer = f"Keys can be changed in {keys.keys_path()}; `cfgtui keys` lists their ids."
    return Group(
        plain_text(about), "", Columns(sections, padding=(0, 3)), plain_text(footer, "dim")
    )
