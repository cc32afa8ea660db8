"""Every kind of job."""

from typing import Any

from cfgtui.engine.jobs import (
    answer,
    describe,
    draft_captions,
    draft_qa,
    filter,
    judge,
    judge_probes,
    synthesize,
    train,
)
from cfgtui.engine.jobs.kind import Kind
from cfgtui.store.jobs import JobKind

KINDS: dict[JobKind, Kind[Any, Any]] = {
    JobKind.ANSWER: answer.KIND,
    JobKind.JUDGE: judge.KIND,
    JobKind.DRAFT_CAPTIONS: draft_captions.KIND,
    JobKind.DRAFT_QA: draft_qa.KIND,
    JobKind.FILTER: filter.KIND,
    JobKind.JUDGE_PROBES: judge_probes.KIND,
    JobKind.SYNTHESIZE: synthesize.KIND,
    JobKind.DESCRIBE: describe.KIND,
    JobKind.TRAIN: train.KIND,
}
