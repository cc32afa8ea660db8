"""The list of releases, and the differences between two, also as a changelog."""

from collections.abc import Sequence

from rich.console import Group, RenderableType

from cfgtui.engine.formats.writing import escape_markdown
from cfgtui.engine.services.release_diff import ItemChanges, ReleaseDiff
from cfgtui.store.folder.releases import Release
from cfgtui.tui.formatting import escape_control_characters, join_names, one_line, plain_text
from cfgtui.tui.reports.changes import difference_text
from cfgtui.tui.reports.tables import make_table

_MAX_SHOWN = 20


def releases_table(releases: Sequence[Release]) -> RenderableType:
    """List releases with their dates and notes."""
    if not releases:
        return "There is no release yet. `cfgtui freeze NAME` makes one."
    rows = [(one.name, one.date or "", one.person or "", one.note) for one in releases]
    return make_table(["release", "date", "by", "note"], rows, label_columns=4)


def diff_text(diff: ReleaseDiff, *, all_states: bool) -> RenderableType:
    """Count the differences, and show the first few of each kind."""
    parts: list[RenderableType] = [plain_text(f"From {diff.a.name} to {_name_of(diff.b)}", "bold")]
    for noun, changes in (("Questions", diff.questions), ("Captions", diff.captions)):
        parts += ["", plain_text(f"{noun}: {_counts(changes)}", "bold")]
        for verb, keys in (("Added", changes.added), ("Removed", changes.removed)):
            if keys:
                parts.append(plain_text(f"{verb}: {join_names(keys, _MAX_SHOWN)}"))
        parts += map(difference_text, changes.changed[:_MAX_SHOWN])
        if max(map(len, (changes.added, changes.removed, changes.changed))) > _MAX_SHOWN:
            parts.append(plain_text("--changelog FILE and --json list them all.", "dim"))
    if not all_states:
        parts += [
            "",
            plain_text("Only verified items count. --all compares the rest too.", "dim"),
        ]
    return Group(*parts)


def changelog_markdown(diff: ReleaseDiff) -> str:
    """Write every difference as a section of a changelog."""
    later = diff.b or Release(name="Unreleased")
    parts = [f"## {_text(later.name)}" + (f" ({later.date})" if later.date else "")]
    parts += [_text(later.note), f"Changes since {_text(diff.a.name)}."]
    for noun, changes in (("Questions", diff.questions), ("Captions", diff.captions)):
        parts += [f"### {noun}", _counts(changes)]
        changed = []
        for difference in changes.changed:
            changed.append(f"- {_text(difference.key)}")
            changed += [
                f"  - {one.field.replace('_', ' ')}: “{_text(one.before)}” → “{_text(one.after)}”"
                for one in difference.changes
            ]
        sections = {
            "Added": [f"- {_text(key)}" for key in changes.added],
            "Removed": [f"- {_text(key)}" for key in changes.removed],
            "Changed": changed,
        }
        for heading, lines in sections.items():
            if lines:
                parts += [f"#### {heading}", "\n".join(lines)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _name_of(release: Release | None) -> str:
    return release.name if release else "the project as it is now"


def _counts(changes: ItemChanges) -> str:
    return (
        f"{len(changes.added):,} added, {len(changes.removed):,} removed, "
        f"{len(changes.changed):,} changed, {changes.unchanged:,} unchanged."
    )


def _text(text: str) -> str:
    return escape_markdown(escape_control_characters(one_line(text)))
