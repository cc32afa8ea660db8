"""A project's items by state and by task, and who is working on what."""

from collections.abc import Sequence
from itertools import accumulate

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.text import Text

from cfgtui.engine.annotation.team import Workload
from cfgtui.engine.annotation.video_claim import describe_claim
from cfgtui.engine.services.status import ProjectStatus, StateCounts, TaskShare
from cfgtui.store.dataset.items import COUNTED_STATES, ItemState
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.claims import Claim
from cfgtui.tui.formatting import format_percent, plain_text, pluralize
from cfgtui.tui.reports.tables import make_table

_BAR_SEGMENTS = (("━", "green"), ("╍", "yellow"))
_MAX_CLAIMS_SHOWN = 5
_TARGET_TOLERANCE = 0.25
"""A task's share is highlighted if it misses its target by more than this fraction of it."""
QUEUE_LABELS = {
    Queue.ANNOTATE: "to annotate",
    Queue.VERIFY: "to verify",
    Queue.DISPUTES: "disputed",
}


def progress_bar(counts: Sequence[int], total: int, width: int) -> Text:
    """Draw the shares of a total that are done and, if there is a second count, nearly done."""
    bar = Text()
    for count, (glyph, style) in zip(accumulate(counts), _BAR_SEGMENTS, strict=False):
        end = min(width, width * count // total) if total else 0
        bar.append(glyph * (end - len(bar)), style)
    bar.append("─" * (width - len(bar)), "dim")
    return bar


def team_text(claims: Sequence[Claim], workloads: Sequence[Workload]) -> list[Text]:
    """Write a line for each of the first few claims, and for each person's assignments."""
    lines = [describe_claim(claim) for claim in claims[:_MAX_CLAIMS_SHOWN]]
    if len(claims) > _MAX_CLAIMS_SHOWN:
        lines.append(f"and {pluralize(len(claims) - _MAX_CLAIMS_SHOWN, 'more claim')}")
    for workload in workloads:
        videos = pluralize(workload.videos, "video")
        items = pluralize(workload.items_left, "item")
        lines.append(f"{workload.person}, {workload.queue}: {videos} assigned, {items} left")
    return [plain_text(line, "dim") for line in lines]


def mix_text(status: ProjectStatus) -> RenderableType:
    """Show each task's share against its target, and how often each option is the right one."""
    task_shares = [share_text(task, share) for task, share in status.mix.items()]
    parts: list[RenderableType] = [Columns(task_shares, padding=(0, 2)), *position_lines(status)]
    if status.flagged:
        parts.append(Text(f"! Flagged, as their caption changed: {status.flagged:,}", "yellow"))
    return Group(*parts)


def position_lines(status: ProjectStatus) -> list[Text]:
    """Say how often each option is the right one."""
    parts = []
    for option_count, counts in sorted(status.positions.items()):
        total = sum(counts)
        questions = f"{pluralize(total, 'question')} with {option_count} options"
        shares = [
            f"{position}: {format_percent(count / total, 0)}"
            for position, count in enumerate(counts, 1)
        ]
        parts.append(Text(f"Where the right option is, % of {questions}", "dim"))
        parts.append(Text("  ".join(shares)))
    return parts


def items_table(status: ProjectStatus) -> RenderableType:
    """Count the captions, the questions and each task's questions, by state."""
    columns = [state.value for state in COUNTED_STATES]
    if not status.questions[ItemState.FILTERED]:
        columns.remove(ItemState.FILTERED.value)
    columns.append("total")

    def row(label: str, counts: StateCounts) -> list[str]:
        return [label, *(f"{counts[column]:,}" if counts[column] else "·" for column in columns)]

    rows = [row("captions", status.captions), row("questions", status.questions)]
    rows += [row(f"  {task}", counts) for task, counts in status.tasks.items()]
    table = make_table(["", *columns], rows)
    table.collapse_padding = True
    return table


def next_step(status: ProjectStatus) -> str | None:
    """Suggest what to do in a project that has no videos or no questions yet."""
    if status.videos == status.missing_videos:
        return "No video files yet. Add them with `cfgtui import videos FOLDER`."
    if status.questions["total"]:
        return None
    if not status.captions["total"]:
        return "Next: `cfgtui draft captions`, `cfgtui import qa FILE` or `cfgtui annotate`."
    return "No questions yet. Correct the captions in `cfgtui annotate`, then `cfgtui draft qa`."


def share_text(task: str, share: TaskShare) -> Text:
    """Give a task's share and its target, with an arrow if they are far apart."""
    text = f"{task} {format_percent(share.share, 0)}/{format_percent(share.target, 0)}"
    if share.share is None or share.target is None:
        return plain_text(text)
    gap = share.share - share.target
    if abs(gap) <= _TARGET_TOLERANCE * share.target:
        return plain_text(text)
    arrow = "↑" if gap > 0 else "↓"
    return plain_text(text + arrow, "yellow")
