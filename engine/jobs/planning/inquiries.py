"""Queue the small jobs in which a model looks at answers or questions, and changes no score."""

from collections import defaultdict
from collections.abc import Iterable

from cfgtui.engine.jobs.planning.plan import Plan, queue_jobs
from cfgtui.engine.jobs.settings import JudgeSettings
from cfgtui.store.evaluation import failure_labels, results
from cfgtui.store.evaluation.results import Result
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue.jobs import JobKind


def plan_failure_labels(project: Project, run: Run, settings: JudgeSettings) -> Plan:
    """Queue the run's wrong answers that have no failure label."""
    db = project.db
    labelled = failure_labels.of_run(db, run.id)
    wrong = (one for one in results.wrong_answers(db, run.id) if one.question_key not in labelled)
    kind = JobKind.LABEL_FAILURES
    return Plan(run.name, kind, queue_jobs(db, kind, run.id, settings, _keys_by_video(wrong)))


def _keys_by_video(answers: Iterable[Result]) -> dict[int | None, list[str]]:
    keys = defaultdict(list)
    for answer in answers:
        keys[answer.video_id].append(answer.question_key)
    return keys
