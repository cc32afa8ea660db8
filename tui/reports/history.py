"""An item's history, and the differences between two revisions word by word."""

import re
import time
from collections.abc import Sequence
from difflib import SequenceMatcher

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from cfgtui.engine.workflow import forms
from cfgtui.engine.workflow.history import Change, Chapter, Entry
from cfgtui.tui.reports.tables import labelled
from cfgtui.tui.wording import plain


def chapter_text(chapter: Chapter, *, selected: bool = False) -> RenderableType:
    """The first revision and the selected one are given whole, and the others as differences."""
    fields = forms.shown_fields(chapter.content)
    whole = {name: Change(name, text, text) for name, text in fields.items()}
    changed = {change.field: change for change in chapter.changes}
    rows = whole | changed if selected or not changed else changed
    heading = plain(f"{'▸ ' * selected}Revision {chapter.number}", "bold")
    body = Group(differences(list(rows.values())), *map(_entry, chapter.entries), "")
    return Group(Text.assemble(heading, "  ", _entry(chapter.written)), Padding.indent(body, 2))


def differences(changes: Sequence[Change]) -> RenderableType:
    return labelled([(c.field.replace("_", " "), word_diff(c.before, c.after)) for c in changes])


def word_diff(before: str, after: str, only: int | None = None) -> Text:
    """Brackets mark what went and what came, for terminals without colour.

    With `only`, it is the first or the second text alone, with what the other lacks marked.
    """
    old, new = (re.findall(r"\w+|\W", text) for text in (before, after))
    text = Text()
    for step, a, b, c, d in SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes():
        went, came = "".join(old[a:b]), "".join(new[c:d])
        if step == "equal":
            text += plain(came)
        else:
            text += plain(f"[-{went}-]" * bool(went and only != 1), "red")
            text += plain(f"{{+{came}+}}" * bool(came and only != 0), "green")
    return text


def _entry(entry: Entry) -> Text:
    when = time.strftime("%Y-%m-%d %H:%M ", time.localtime(entry.at))
    said = f"{entry.who} {entry.did}" + f": {entry.note}" * bool(entry.note)
    return Text.assemble((when, "dim"), plain(said))
