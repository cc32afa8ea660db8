"""An item's history, with the differences between its revisions."""

import time
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from cfgtui.engine.annotation import forms
from cfgtui.engine.annotation.history import FieldChange, HistoryEntry, RevisionHistory
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.reports.tables import labelled_rows
from cfgtui.tui.reports.word_differences import word_diff


def revision_text(revision: RevisionHistory, *, selected: bool = False) -> RenderableType:
    """Show a revision, and what happened to it.

    The first revision and the selected one show every field. The others show only what changed.
    """
    rows: dict[str, FieldChange] = {}
    if selected or not revision.changes:
        fields = forms.display_fields(revision.content)
        rows = {name: FieldChange(name, text, text) for name, text in fields.items()}
    rows |= {change.field: change for change in revision.changes}

    marker = "▸ " if selected else ""
    title = plain_text(f"{marker}Revision {revision.number}", "bold")
    heading = Text.assemble(title, "  ", _entry_text(revision.written))
    entries = [_entry_text(entry) for entry in revision.entries]
    body = Group(changes_text(list(rows.values())), *entries, "")
    return Group(heading, Padding.indent(body, 2))


def changes_text(changes: Sequence[FieldChange]) -> RenderableType:
    """Show each field's name beside the difference in its text."""
    rows = [
        (change.field.replace("_", " "), word_diff(change.before, change.after))
        for change in changes
    ]
    return labelled_rows(rows)


def _entry_text(entry: HistoryEntry) -> Text:
    timestamp = time.strftime("%Y-%m-%d %H:%M ", time.localtime(entry.created_at))
    description = f"{entry.author} {entry.action}"
    if entry.note:
        description += f": {entry.note}"
    return Text.assemble((timestamp, "dim"), plain_text(description))
