"""The handler for each kind of job."""

from typing import Any

from cfgtui.engine.jobs.kinds import (
    answer,
    describe,
    draft_captions,
    draft_qa,
    filter,
    judge,
    judge_probes,
    label_failures,
    mark_denials,
    mend_options,
    second_opinion,
    synthesize,
    train,
)
from cfgtui.engine.jobs.kinds.handler import JobHandler
from cfgtui.store.job_queue.jobs import JobKind

HANDLERS: dict[JobKind, JobHandler[Any, Any]] = {
    JobKind.ANSWER: answer.HANDLER,
    JobKind.JUDGE: judge.HANDLER,
    JobKind.DRAFT_CAPTIONS: draft_captions.HANDLER,
    JobKind.DRAFT_QA: draft_qa.HANDLER,
    JobKind.FILTER: filter.HANDLER,
    JobKind.JUDGE_PROBES: judge_probes.HANDLER,
    JobKind.SYNTHESIZE: synthesize.HANDLER,
    JobKind.DESCRIBE: describe.HANDLER,
    JobKind.TRAIN: train.HANDLER,
    JobKind.LABEL_FAILURES: label_failures.HANDLER,
    JobKind.SECOND_OPINION: second_opinion.HANDLER,
    JobKind.MARK_DENIALS: mark_denials.HANDLER,
    JobKind.MEND_OPTIONS: mend_options.HANDLER,
}
