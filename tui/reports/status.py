"""A project's items by state and by task, and who has which."""

from collections.abc import Mapping, Sequence

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.text import Text

from cfgtui.engine.status import Counts, ProjectStatus, Share
from cfgtui.engine.workflow.hold import held_by
from cfgtui.engine.workflow.team import Workload
from cfgtui.store.assignments import Queue
from cfgtui.store.claims import Claim
from cfgtui.store.items import State
from cfgtui.tui.reports.tables import table
from cfgtui.tui.wording import counted, percent, plain

_MOST_CLAIMS_SHOWN = 5
_OFF_TARGET = 0.25  # of the target


def queues_text(sizes: Mapping[Queue, int]) -> Text:
    words = {Queue.ANNOTATE: "to annotate", Queue.VERIFY: "to verify", Queue.DISPUTES: "disputed"}
    return Text(" · ".join(f"{sizes[queue]:,} {word}" for queue, word in words.items()))


def team_text(held: Sequence[Claim], assigned: Sequence[Workload]) -> list[Text]:
    lines = [held_by(claim) for claim in held[:_MOST_CLAIMS_SHOWN]]
    if more := held[_MOST_CLAIMS_SHOWN:]:
        lines.append(f"and {counted(len(more), 'more claim')}")
    lines += [
        f"{each.person}, {each.queue}: {counted(each.videos, 'video')} assigned, "
        f"{counted(each.items_left, 'item')} left"
        for each in assigned
    ]
    return [plain(line, "dim") for line in lines]


def mix_text(status: ProjectStatus) -> RenderableType:
    """Each task's share against its target, and where the right options stand."""
    parts: list[RenderableType] = [
        Columns([_share(task, share) for task, share in status.mix.items()], padding=(0, 2))
    ]
    for options, counts in sorted(status.positions.items()):
        shares = (f"{n}: {percent(count / sum(counts), 0)}" for n, count in enumerate(counts, 1))
        some = f"{counted(sum(counts), 'question')} with {options} options"
        parts += [Text(f"Where the right option is, % of {some}", "dim"), Text("  ".join(shares))]
    if status.flagged:
        parts.append(Text(f"! Flagged, as their caption changed: {status.flagged:,}", "yellow"))
    return Group(*parts)


def items_table(status: ProjectStatus) -> RenderableType:
    states = [s.value for s in State if s is not State.FILTERED or status.questions[s]] + ["total"]

    def row(label: str, counts: Counts) -> list[str]:
        return [label, *(f"{counts[state]:,}" if counts[state] else "·" for state in states)]

    rows = [row("captions", status.captions), row("questions", status.questions)]
    rows += [row(f"  {task}", counts) for task, counts in status.tasks.items()]
    drawn = table(["", *states], rows)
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


def _share(task: str, share: Share) -> Text:
    sign = ""
    if share.share is not None and share.target is not None:
        gap = share.share - share.target
        sign = "" if abs(gap) <= _OFF_TARGET * share.target else "↑" if gap > 0 else "↓"
    text = f"{task} {percent(share.share, 0)}/{percent(share.target, 0)}{sign}"
    return plain(text, "yellow" if sign else "")
