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


def revision_text(revision_history: RevisionHistory, *, selected: bool = False) -> RenderableType:
    """The first revision and the selected one are given whole, and the others as differences."""
    fields = forms.shown_fields(revision_history.content)
    whole = {name: FieldChange(name, text, text) for name, text in fields.items()}
    changed = {change.field: change for change in revision_history.changes}
    rows = whole | changed if selected or not changed else changed
    heading = plain_text(f"{'▸ ' * selected}Revision {revision_history.number}", "bold")
    body = Group(changes_text(list(rows.values())), *map(_entry, revision_history.entries), "")
    return Group(
        Text.assemble(heading, "  ", _entry(revision_history.written)), Padding.indent(body, 2)
    )


def changes_text(changes: Sequence[FieldChange]) -> RenderableType:
    return labelled_rows(
        [(c.field.replace("_", " "), word_diff(c.before, c.after)) for c in changes]
    )


def word_diff(before: str, after: str, only: int | None = None) -> Text:
    """Brackets mark what went and what came, for terminals without colour.

    With `only`, it is the first or the second text alone, with what the other lacks marked.
    """
    old, new = (re.findall(r"\w+|\W", text) for text in (before, after))
    text = Text()
    for step, a, b, c, d in SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes():
        went, came = "".join(old[a:b]), "".join(new[c:d])
        if step == "equal":
            text += plain_text(came)
        else:
            text += plain_text(f"[-{went}-]" * bool(went and only != 1), "red")
            text += plain_text(f"{{+{came}+}}" * bool(came and only != 0), "green")
    return text


def _entry(entry: HistoryEntry) -> Text:
    when = time.strftime("%Y-%m-%d %H:%M ", time.localtime(entry.at))
    said = f"{entry.who} {entry.did}" + f": {entry.note}" * bool(entry.note)
    return Text.assemble((when, "dim"), plain_text(said))
