"""What a person should hear while work is still going on, and not only at its end."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cfgtui.store.evaluation import answers, runs
from cfgtui.store.evaluation.answers import Outcome, OutcomeCounts
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import model_warnings
from cfgtui.store.job_queue.jobs import JobKind, JobProgress
from cfgtui.store.job_queue.model_warnings import ModelWarning
from cfgtui.store.permissions import unix_account

_CUT_OFFS_BEFORE_WARNING = 3
_SECONDS_BEFORE_REMINDER = 300


@dataclass(frozen=True)
class AnswersCutOff:
    """The token limit has cut off several of the answers that a run has got so far."""

    run: str
    counts: OutcomeCounts


@dataclass(frozen=True)
class JobsWaiting:
    """Jobs wait for their server. The job's `note` says until when."""

    job: JobProgress


Notice = AnswersCutOff | JobsWaiting | ModelWarning


def is_waiting(job: JobProgress) -> bool:
    """Return whether the jobs are held back until some time, as while their server is away."""
    return job.note is not None and job.note.startswith("waiting")


class NoticeWatcher:
    """Follows one request's jobs, and gives each notice once."""

    def __init__(self, project: Project, last_answer_id: int) -> None:
        """Only the answers that come after `last_answer_id` are counted."""
        self._db = project.db
        self._last_answer_id = last_answer_id
        self._outcomes: dict[str, Counter[Outcome]] = defaultdict(Counter)
        self._given_warnings: set[tuple[JobKind, str | None, str]] = set()
        self._given_waits: dict[tuple[JobKind, str | None], tuple[JobProgress, float]] = {}
        """The jobs as they were when their wait was last announced, and the time of that."""

    def new_notices(self, jobs: Sequence[JobProgress]) -> list[Notice]:
        """Return what has come up since the last call."""
        with self._db.read():
            return [*self._cut_offs(jobs), *self._warnings(jobs), *self._waits(jobs)]

    def _cut_offs(self, jobs: Sequence[JobProgress]) -> Iterator[AnswersCutOff]:
        for job in jobs:
            if job.kind is not JobKind.ANSWER or job.run is None:
                continue
            outcomes = self._outcomes[job.run]
            if outcomes[Outcome.CUT_OFF] >= _CUT_OFFS_BEFORE_WARNING:
                continue
            run_id = runs.get(self._db, job.run).id
            outcomes.update(answers.count_outcomes(self._db, run_id, after_id=self._last_answer_id))
            if outcomes[Outcome.CUT_OFF] >= _CUT_OFFS_BEFORE_WARNING:
                yield AnswersCutOff(job.run, OutcomeCounts.of(outcomes))
        self._last_answer_id = answers.last_id(self._db)

    def _warnings(self, jobs: Sequence[JobProgress]) -> Iterator[ModelWarning]:
        watched = {(job.kind, job.run) for job in jobs}
        for warning in model_warnings.list_all(self._db, unix_account()):
            identity = (warning.kind, warning.run, warning.warning)
            if (warning.kind, warning.run) in watched and identity not in self._given_warnings:
                self._given_warnings.add(identity)
                yield warning

    def _waits(self, jobs: Sequence[JobProgress]) -> Iterator[JobsWaiting]:
        """Announce each outage once. One that drags on is announced again, with its new time."""
        now = time.monotonic()
        for job in filter(is_waiting, jobs):
            earlier, announced_at = self._given_waits.get((job.kind, job.run), (None, now))
            is_new_outage = earlier is not None and job.done > earlier.done
            drags_on = now - announced_at > _SECONDS_BEFORE_REMINDER
            if earlier is None or (job.note != earlier.note and (is_new_outage or drags_on)):
                self._given_waits[job.kind, job.run] = (job, now)
                yield JobsWaiting(job)
