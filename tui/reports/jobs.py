"""Describe the engine's jobs: their progress, their outcome, and what they would take."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from cfgtui.engine.services import engine_control
from cfgtui.engine.services.notices import AnswersCutOff, JobsWaiting, Notice, is_waiting
from cfgtui.engine.services.status import EngineStatus
from cfgtui.store.job_queue.jobs import JobKind, JobProgress
from cfgtui.store.job_queue.model_warnings import ModelWarning
from cfgtui.tui.formatting import (
    format_duration,
    format_money,
    format_number,
    plain_text,
    pluralize,
)
from cfgtui.tui.reports import inconclusive

if TYPE_CHECKING:
    from cfgtui.engine.services.submission import WorkEstimate, WorkOutcome

NOTHING_TO_DO = "Nothing to do: every result is there and up to date."


class _Labels(NamedTuple):
    while_running: str
    when_done: str


_LABELS = {
    JobKind.ANSWER: _Labels("answering", "{run}: {done:,} answered"),
    JobKind.JUDGE: _Labels("judging", "{run}: {done:,} judged"),
    JobKind.DRAFT_CAPTIONS: _Labels("drafting captions", "Captions: {done:,} drafted"),
    JobKind.DRAFT_QA: _Labels("drafting questions", "Questions: {done:,} drafted"),
    JobKind.FILTER: _Labels("filtering", "Questions tried blind or on one frame: {done:,}"),
    JobKind.JUDGE_PROBES: _Labels("judging for the filter", "Open answers: {done:,} judged"),
    JobKind.SYNTHESIZE: _Labels("making tools", "Batches of questions: {done:,} read"),
    JobKind.DESCRIBE: _Labels("describing videos", "Videos: {done:,} described"),
    JobKind.LABEL_FAILURES: _Labels(
        "labelling failures of", "{run}: {done:,} failures model-labelled"
    ),
    JobKind.SECOND_OPINION: _Labels("checking suspects", "Second opinions: {done:,} given"),
    JobKind.MARK_DENIALS: _Labels("marking denials of", "{run}: {done:,} checked for denials"),
    JobKind.MEND_OPTIONS: _Labels("mending options", "Questions: {done:,} given new options"),
    JobKind.TRAIN: _Labels("training", "Training steps: {done:,} taken"),
}


def job_name(kind: JobKind, run: str | None) -> str:
    """Return a name such as "answering base" or "drafting captions"."""
    activity = _LABELS[kind].while_running
    return f"{activity} {run}" if run else activity


def jobs_text(status: EngineStatus) -> Text:
    """Return a line for each kind of job and run, with any error in red below it."""
    if not status.jobs:
        return Text("No jobs.")
    lines = []
    for job in status.jobs:
        line = _progress_line(job, has_engine=status.has_engine(job))
        if not engine_control.is_mine(job):
            line = f"{job.account}: {line}"
        lines.append(plain_text(line))
        if job.error:
            lines.append(plain_text(f"  ! {job.error}", "red"))
    return Text("\n").join(lines)


def job_state(job: JobProgress, status: EngineStatus) -> str:
    """Say in one word where a job stands."""
    if job.open_jobs and not status.has_engine(job):
        return "stopped"
    if job.open_jobs:
        return "running" if job.running else "waiting"
    shortfalls = {"paused": job.paused, "failed": job.failed, "cancelled": job.cancelled}
    return next((state for state, count in shortfalls.items() if count), "done")


def activity_label(status: EngineStatus) -> str:
    """Say in a word or two what the engine is doing, for a title line."""
    running_first = sorted(status.jobs, key=lambda job: not job.running)
    for job in running_first:
        if job.open_jobs and status.has_engine(job):
            verb = "waiting" if is_waiting(job) else _LABELS[job.kind].while_running.split()[0]
            return f"{verb} {job.done}/{job.total}"
    if any(job.open_jobs for job in status.jobs):
        return "stopped"
    if any(job.paused for job in status.jobs):
        return "paused"
    if any(job.failed for job in status.jobs):
        return "failures"
    return "idle"


def pace_labels(job: JobProgress) -> list[str]:
    """Return the rate, the time left, the money spent and the job's note, where each is known."""
    labels = []
    if job.seconds_left is not None and not is_waiting(job):
        labels.append(f"{format_number(job.per_minute)}/min")
        labels.append(f"{format_duration(job.seconds_left)} left")
    if job.spent_usd is not None:
        labels.append(format_money(job.spent_usd))
    if job.note:
        labels.append(job.note)
    return labels


def outcome_lines(outcome: "WorkOutcome") -> Iterator[str]:
    """Yield a summary of each kind of job and run that has ended, and then the tallies."""
    for job in outcome.jobs:
        filtered = outcome.newly_filtered.get(job.run or "", 0) if job.kind is JobKind.ANSWER else 0
        parts = [
            _LABELS[job.kind].when_done.format(run=job.run, done=job.done - filtered),
            f"{job.failed:,} failed",
            *_count_labels(paused=job.paused, cancelled=job.cancelled),
        ]
        if filtered:
            parts.append(f"{filtered:,} content-filtered")
        cost = "" if job.spent_usd is None else f" for {format_money(job.spent_usd)}"
        path = f" Path: {job.paths}." if job.paths else ""
        yield f"{', '.join(parts)}, in {format_duration(job.seconds)}{cost}.{path}"
    for run, counts in outcome.answers.items():
        if phrase := inconclusive.count_phrase(counts.cut_off, counts.no_choice):
            yield f"Of all the answers of {run}, {phrase}."
    for name, count in outcome.tallies.items():
        yield f"{name.capitalize()}: {count:,}."


def warning_line(warning: ModelWarning) -> str:
    """Return a warning about how a model was run, with the work that it applies to."""
    results = pluralize(warning.results, "result")
    return f"While {job_name(warning.kind, warning.run)}, for {results}: {warning.warning}"


def notice_line(notice: Notice) -> str:
    """Word something that has come up while the work goes on."""
    if isinstance(notice, AnswersCutOff):
        return inconclusive.early_warning(notice.run, notice.counts)
    if isinstance(notice, JobsWaiting):
        return f"While {job_name(notice.job.kind, notice.job.run)}: {notice.job.note}"
    return f"While {job_name(notice.kind, notice.run)}: {notice.warning}"


def answer_warnings(outcome: "WorkOutcome") -> Iterator[str]:
    """Warn of each run's cut-off, no-choice and content-filtered answers."""
    for run, counts in outcome.answers.items():
        yield from inconclusive.run_warnings(run, counts)


def problem_lines(outcome: "WorkOutcome") -> list[str]:
    """Return why work failed or is unfinished, and what to do about it, without repetition."""
    problems = [warning_line(warning) for warning in outcome.warnings]
    problems += answer_warnings(outcome)
    for job in outcome.jobs:
        if job.error and job.failed:
            problems.append(f"Error: {job.error}")
        elif job.error:
            problems.append(job.error)
        elif job.open_jobs:
            problems.append(
                "The engine stopped early. See `cfgtui engine logs`; `cfgtui engine start` goes on."
            )
        elif job.paused:
            problems.append("`cfgtui engine resume` goes on.")
    return list(dict.fromkeys(problems))


def estimate_lines(estimates: "Sequence[WorkEstimate]") -> Iterator[str]:
    """Yield the report of a dry run: requests, tokens, money and time for each kind of job."""
    with_work = [estimate for estimate in estimates if estimate.results]
    if not with_work:
        yield NOTHING_TO_DO
        return
    for estimate in with_work:
        size = pluralize(estimate.results, "request")
        if estimate.videos:
            size += f" on {pluralize(estimate.videos, 'video')}"
        yield f"{job_name(estimate.kind, estimate.run)}: {size}"
        if estimate.input_tokens is not None:
            most = estimate.most_output_tokens
            written = "any number" if most is None else f"at most {most:,}"
            yield f"  tokens  roughly {estimate.input_tokens:,} read, and {written} written"
        yield f"  money   {_estimated_money(estimate)}"
        yield f"  time    {_estimated_time(estimate)}"
    yield "This was a dry run: nothing was queued."


def _estimated_money(estimate: "WorkEstimate") -> str:
    if estimate.measured_usd is not None:
        return f"about {format_money(estimate.measured_usd)}, as earlier jobs went"
    if estimate.usd:
        min_usd, max_usd = estimate.usd
        return f"roughly {format_money(min_usd)} to {format_money(max_usd)}"
    return "unknown"


def _estimated_time(estimate: "WorkEstimate") -> str:
    if estimate.measured_seconds is None:
        return "unknown until some of it has run"
    return f"about {format_duration(estimate.measured_seconds)}, as earlier jobs went"


def _progress_line(job: JobProgress, *, has_engine: bool) -> str:
    shortfalls = _count_labels(failed=job.failed, paused=job.paused, cancelled=job.cancelled)
    parts = [f"{job_name(job.kind, job.run)}  {job.done:,}/{job.total:,}", *shortfalls]
    if job.open_jobs and not has_engine:
        parts.append(f"waits for {job.account} to run `cfgtui engine start`")
    else:
        if not (job.open_jobs or shortfalls):
            parts.append("done")
        parts += pace_labels(job)
    if job.paths:
        parts.append(job.paths)
    return " · ".join(parts)


def _count_labels(**counts: int) -> list[str]:
    """Return a label such as "3 paused" for each count that is not zero."""
    return [f"{count:,} {state}" for state, count in counts.items() if count]
