"""What a change does, and the list of a project's changes."""

import time
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from cfgtui.engine.annotation.effects import ChangeReport, ItemDifference
from cfgtui.store.dataset.changes import Change
from cfgtui.tui.formatting import one_line, plain_text, pluralize
from cfgtui.tui.reports.history import changes_text
from cfgtui.tui.reports.tables import make_table

_MAX_LEFT_ALONE_SHOWN = 20
_MAX_RECENT_CHANGES = 12


def change_text(report: ChangeReport) -> RenderableType:
    """Show a change's first differences, what it passes over, and what it costs."""
    title = one_line(report.description)
    parts: list[RenderableType] = [plain_text(title[0].upper() + title[1:], "bold")]
    parts += map(difference_text, report.differences)
    if report.differences and (more := report.items - len(report.differences)):
        parts.append(plain_text(f"and {more:,} more", "dim"))
    if report.left_alone:
        parts.append(plain_text(f"Left alone: {len(report.left_alone):,}", "yellow"))
        shown = list(report.left_alone.items())[:_MAX_LEFT_ALONE_SHOWN]
        parts += [plain_text(f"  {one_line(name)}: {reason}") for name, reason in shown]
        if len(shown) < len(report.left_alone):
            parts.append(plain_text("  --json lists them all.", "dim"))
    if not report.is_empty:
        verb = "changed" if report.change else "would change"
        parts.append(plain_text(f"It {verb} {count_things(report)}."))
        costs = (
            f"Items that lose verification: {report.lost_verification:,}. "
            f"Results that go stale: {report.stale_results:,}."
        )
        is_costly = report.lost_verification or report.stale_results
        parts.append(plain_text(costs, "yellow" if is_costly else ""))
    parts += [plain_text(f"! {warning}", "yellow") for warning in report.warnings]
    return Group(*parts)


def difference_text(difference: ItemDifference) -> RenderableType:
    """Show an item's key above the differences in its fields."""
    changes = Padding.indent(changes_text(difference.changes), 2)
    return Group(plain_text(one_line(difference.key)), changes)


def undo_hint(report: ChangeReport) -> str:
    """Name the change that was made, and say how to take it back."""
    if report.description.startswith("undo"):
        return "It is undone."
    return f"Done. `cfgtui undo {report.change}` takes it back."


def changes_table(changes: Sequence[Change]) -> RenderableType:
    """List changes with their authors and sizes."""
    rows = [
        (
            change.id,
            time.strftime("%Y-%m-%d %H:%M", time.localtime(change.created_at)),
            change.person,
            one_line(change.description),
            count_things(change),
            change.undone_by or "",
        )
        for change in changes
    ]
    return make_table(["id", "when", "who", "what", "changed", "undone by"], rows, label_columns=5)


def recent_changes_text(changes: Sequence[Change]) -> RenderableType:
    """Give a line to each of the latest changes, the newest first."""
    lines = []
    for change in changes[: -_MAX_RECENT_CHANGES - 1 : -1]:
        who = plain_text(f"{change.person}: ", "dim")
        line = Text.assemble(who, plain_text(one_line(change.description)))
        line.no_wrap, line.overflow = True, "ellipsis"
        lines.append(line)
    return Group(*lines) if lines else plain_text("None yet.", "dim")


def count_things(change: Change | ChangeReport) -> str:
    """Say how many items, videos and runs a change is about."""
    counts = {"item": change.items, "video": change.videos, "run": change.runs}
    return ", ".join(pluralize(count, noun) for noun, count in counts.items() if count) or "nothing"
