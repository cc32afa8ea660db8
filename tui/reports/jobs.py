"""The engine's jobs: how far they are, and what they would take."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from cfgtui.engine.services.status import EngineStatus
from cfgtui.store.job_queue.jobs import JobKind, JobProgress
from cfgtui.store.permissions import unix_account
from cfgtui.tui.formatting import (
    format_duration,
    format_money,
    format_number,
    plain_text,
    pluralize,
)

if TYPE_CHECKING:
    from cfgtui.engine.jobs.planning.dry_run import WorkEstimate

# What each kind is called while it works, and what it says once it has ended.
_WORDS = {
    JobKind.ANSWER: ("answering", "{run}: {done:,} answered"),
    JobKind.JUDGE: ("judging", "{run}: {done:,} judged"),
    JobKind.DRAFT_CAPTIONS: ("drafting captions", "Captions: {done:,} drafted"),
    JobKind.DRAFT_QA: ("drafting questions", "Questions: {done:,} drafted"),
    JobKind.FILTER: ("filtering", "Questions tried blind or on one frame: {done:,}"),
    JobKind.JUDGE_PROBES: ("judging for the filter", "Open answers: {done:,} judged"),
    JobKind.SYNTHESIZE: ("making tools", "Batches of questions: {done:,} read"),
    JobKind.DESCRIBE: ("describing videos", "Videos: {done:,} described"),
    JobKind.TRAIN: ("training", "Training steps: {done:,} taken"),
}


def job_name(kind: JobKind, run: str | None) -> str:
    return f"{_WORDS[kind][0]} {run or ''}".rstrip()


def done_label(ended: JobProgress) -> str:
    return _WORDS[ended.kind][1].format(run=ended.run, done=ended.done)


def jobs_text(status: EngineStatus) -> Text:
    lines, mine = [], unix_account()
    for progress in status.jobs:
        owner = "" if progress.account == mine else f"{progress.account}: "
        lines.append(plain_text(owner + _job_line(progress, served=status.has_engine(progress))))
        if progress.error:
            lines.append(plain_text(f"  ! {progress.error}", "red"))
    return Text("\n").join(lines) if lines else Text("No jobs.")


def activity_label(status: EngineStatus) -> str:
    """The engine in a few words, for a title line."""
    for progress in sorted(status.jobs, key=lambda each: not each.running):
        if progress.open_jobs and status.has_engine(progress):
            return f"{_WORDS[progress.kind][0].split()[0]} {progress.done}/{progress.total}"
    if any(progress.open_jobs for progress in status.jobs):
        return "stopped"
    if any(progress.paused for progress in status.jobs):
        return "paused"
    return "failures" if any(progress.failed for progress in status.jobs) else "idle"


def pace_labels(progress: JobProgress) -> list[str]:
    spent = [] if progress.spent_usd is None else [format_money(progress.spent_usd)]
    spent += [progress.note] if progress.note else []
    if progress.seconds_left is None:
        return spent
    return [
        f"{format_number(progress.per_minute)}/min",
        f"{format_duration(progress.seconds_left)} left",
        *spent,
    ]


def estimate_lines(estimates: "Sequence[WorkEstimate]") -> Iterator[str]:
    for each in (each for each in estimates if each.results):
        on = f" on {pluralize(each.videos, 'video')}" if each.videos else ""
        yield f"{job_name(each.kind, each.run)}: {pluralize(each.results, 'request')}{on}"
        if each.input_tokens is not None:
            written = f"at most {each.most_output_tokens:,} written"
            yield f"  tokens  roughly {each.input_tokens:,} read, and {written}"
        if each.measured_usd is not None:
            yield f"  money   about {format_money(each.measured_usd)}, as earlier jobs went"
        elif each.usd:
            yield f"  money   roughly {format_money(each.usd[0])} to {format_money(each.usd[1])}"
        else:
            yield "  money   unknown"
        if each.measured_seconds is None:
            yield "  time    unknown until some of it has run"
        else:
            yield f"  time    about {format_duration(each.measured_seconds)}, as earlier jobs went"
    if any(each.results for each in estimates):
        yield "This was a dry run: nothing was queued."
    else:
        yield "Nothing to do: every result is there and up to date."


def _job_line(progress: JobProgress, *, served: bool) -> str:
    parts = [f"{job_name(progress.kind, progress.run)}  {progress.done:,}/{progress.total:,}"]
    left = {"failed": progress.failed, "paused": progress.paused, "cancelled": progress.cancelled}
    parts += [f"{count:,} {word}" for word, count in left.items() if count]
    if progress.open_jobs and not served:
        parts.append(f"waits for {progress.account} to run `cfgtui engine start`")
    else:
        parts += ["done"] * (not progress.open_jobs and not any(left.values())) + pace_labels(
            progress
        )
    return " · ".join(filter(None, [*parts, progress.paths]))
