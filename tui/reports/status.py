"""A project's items by state and by task, and who has which."""

from collections.abc import Mapping, Sequence

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.text import Text

from cfgtui.engine.annotation.team import Workload
from cfgtui.engine.annotation.video_claim import describe_claim
from cfgtui.engine.services.status import ProjectStatus, StateCounts, TaskShare
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.review.assignments import Queue
from cfgtui.store.review.claims import Claim
from cfgtui.tui.formatting import format_percent, plain_text, pluralize
from cfgtui.tui.reports.tables import make_table

_MOST_CLAIMS_SHOWN = 5
_OFF_TARGET = 0.25  # of the target


def queues_text(sizes: Mapping[Queue, int]) -> Text:
    words = {Queue.ANNOTATE: "to annotate", Queue.VERIFY: "to verify", Queue.DISPUTES: "disputed"}
    return Text(" · ".join(f"{sizes[queue]:,} {word}" for queue, word in words.items()))


def team_text(held: Sequence[Claim], assigned: Sequence[Workload]) -> list[Text]:
    lines = [describe_claim(claim) for claim in held[:_MOST_CLAIMS_SHOWN]]
    if more := held[_MOST_CLAIMS_SHOWN:]:
        lines.append(f"and {pluralize(len(more), 'more claim')}")
    lines += [
        f"{each.person}, {each.queue}: {pluralize(each.videos, 'video')} assigned, "
        f"{pluralize(each.items_left, 'item')} left"
        for each in assigned
    ]
    return [plain_text(line, "dim") for line in lines]


def mix_text(status: ProjectStatus) -> RenderableType:
    """Each task's share against its target, and where the right options stand."""
    parts: list[RenderableType] = [
        Columns([_share(task, share) for task, share in status.mix.items()], padding=(0, 2))
    ]
    for options, counts in sorted(status.positions.items()):
        shares = (
            f"{n}: {format_percent(count / sum(counts), 0)}" for n, count in enumerate(counts, 1)
        )
        some = f"{pluralize(sum(counts), 'question')} with {options} options"
        parts += [Text(f"Where the right option is, % of {some}", "dim"), Text("  ".join(shares))]
    if status.flagged:
        parts.append(Text(f"! Flagged, as their caption changed: {status.flagged:,}", "yellow"))
    return Group(*parts)


def items_table(status: ProjectStatus) -> RenderableType:
    states = [s.value for s in ItemState if s is not ItemState.FILTERED or status.questions[s]] + [
        "total"
    ]

    def row(label: str, counts: StateCounts) -> list[str]:
        return [label, *(f"{counts[state]:,}" if counts[state] else "·" for state in states)]

    rows = [row("captions", status.captions), row("questions", status.questions)]
    rows += [row(f"  {task}", counts) for task, counts in status.tasks.items()]
    drawn = make_table(["", *states], rows)
    drawn.collapse_padding = True
    return drawn


def next_step(status: ProjectStatus) -> str | None:
    """What a project that is still empty needs first."""
    if status.videos == status.missing_videos:
        return "No video files yet. Add them with `cfgtui import videos FOLDER`."
    if not status.questions["total"]:
        if not status.captions["total"]:
            return "Next: `cfgtui draft captions`, `cfgtui import qa FILE` or `cfgtui annotate`."
        return (
            "No questions yet. Correct the captions in `cfgtui annotate`, then `cfgtui draft qa`."
        )
    return None


def _share(task: str, share: TaskShare) -> Text:
    sign = ""
    if share.share is not None and share.target is not None:
        gap = share.share - share.target
        sign = "" if abs(gap) <= _OFF_TARGET * share.target else "↑" if gap > 0 else "↓"
    text = f"{task} {format_percent(share.share, 0)}/{format_percent(share.target, 0)}{sign}"
    return plain_text(text, "yellow" if sign else "")
