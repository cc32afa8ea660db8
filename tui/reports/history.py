"""An item's history, and the differences between two revisions word by word."""

import re
import time
from collections.abc import Sequence
from difflib import SequenceMatcher

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from cfgtui.engine.annotation import forms
from cfgtui.engine.annotation.history import FieldChange, HistoryEntry, RevisionHistory
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.reports.tables import labelled_rows

_TOKEN = re.compile(r"\w+|\W")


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


def word_diff(
    before: str, after: str, *, show_removed: bool = True, show_added: bool = True
) -> Text:
    """Merge two texts, marking words as [-removed-] or {+added+}.

    The brackets are for terminals without colour. Leaving out the added words gives the first
    text alone, and leaving out the removed ones gives the second.
    """
    old_tokens = _TOKEN.findall(before)
    new_tokens = _TOKEN.findall(after)
    matcher = SequenceMatcher(str.isspace, old_tokens, new_tokens, autojunk=False)
    text = Text()
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_text = "".join(old_tokens[old_start:old_end])
        new_text = "".join(new_tokens[new_start:new_end])
        if operation == "equal":
            text += plain_text(new_text)
            continue
        if old_text and show_removed:
            text += plain_text(f"[-{old_text}-]", "red")
        if new_text and show_added:
            text += plain_text(f"{{+{new_text}+}}", "green")
    return text


def _entry_text(entry: HistoryEntry) -> Text:
    timestamp = time.strftime("%Y-%m-%d %H:%M ", time.localtime(entry.created_at))
    description = f"{entry.author} {entry.action}"
    if entry.note:
        description += f": {entry.note}"
    return Text.assemble((timestamp, "dim"), plain_text(description))
