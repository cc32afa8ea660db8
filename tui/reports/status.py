"""A project's items by state, and the engine's jobs."""

from collections.abc import Mapping, Sequence

from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.text import Text

from cfgtui.engine.status import Counts, EngineStatus, ProjectStatus, Share
from cfgtui.engine.workflow.hold import held_by
from cfgtui.engine.workflow.team import Workload
from cfgtui.store.assignments import Queue
from cfgtui.store.claims import Claim
from cfgtui.store.items import State
from cfgtui.store.jobs import JobKind, Progress
from cfgtui.tui.reports.tables import table
from cfgtui.tui.wording import counted, duration, figure, percent, plain

_ACTIVITY = {
    JobKind.ANSWER: "answering",
    JobKind.JUDGE: "judging",
    JobKind.DRAFT_CAPTIONS: "drafting captions",
    JobKind.DRAFT_QA: "drafting questions",
    JobKind.FILTER: "filtering",
    JobKind.JUDGE_PROBES: "judging for the filter",
}
_MOST_CLAIMS_SHOWN = 5
_OFF_TARGET = 0.25  # of the target


def job_name(kind: JobKind, run: str | None) -> str:
    return f"{_ACTIVITY[kind]} {run or ''}".rstrip()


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
        even = f"even is {percent(1 / options, 0)}, n {sum(counts):,}"
        parts += [Text(f"Right option of {options}, % ({even})", "dim"), Text("  ".join(shares))]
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


def jobs_text(status: EngineStatus) -> Text:
    lines = []
    for progress in status.jobs:
        lines.append(plain(_job_line(progress, served=status.is_served(progress))))
        if progress.error:
            lines.append(plain(f"  ! {progress.error}", "red"))
    return Text("\n").join(lines) if lines else Text("No jobs.")


def activity(status: EngineStatus) -> str:
    """The engine in a few words, for a title line."""
    for progress in sorted(status.jobs, key=lambda each: not each.running):
        if progress.open_jobs and status.is_served(progress):
            return f"{_ACTIVITY[progress.kind].split()[0]} {progress.done}/{progress.total}"
    if any(progress.open_jobs for progress in status.jobs):
        return "stopped"
    return "idle, with failures" if any(progress.failed for progress in status.jobs) else "idle"


def _share(task: str, share: Share) -> Text:
    sign = ""
    if share.share is not None and share.target is not None:
        gap = share.share - share.target
        sign = "" if abs(gap) <= _OFF_TARGET * share.target else "↑" if gap > 0 else "↓"
    text = f"{task} {percent(share.share, 0)}/{percent(share.target, 0)}{sign}"
    return plain(text, "yellow" if sign else "")


def _job_line(progress: Progress, *, served: bool) -> str:
    parts = [f"{job_name(progress.kind, progress.run)}  {progress.done:,}/{progress.total:,}"]
    if progress.failed:
        parts.append(f"{progress.failed:,} failed")
    if not progress.open_jobs:
        parts.append("ended" if progress.failed else "done")
    elif not served:
        parts.append(f"waits for {progress.account} to run `cfgtui engine start`")
    elif progress.seconds_left is not None:
        parts += [f"{figure(progress.per_minute)}/min", f"{duration(progress.seconds_left)} left"]
    return " · ".join(parts)
