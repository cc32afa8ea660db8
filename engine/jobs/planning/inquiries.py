"""Queue the small jobs in which a model looks at answers or questions, and changes no score."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from cfgtui.engine.jobs.planning.plan import Plan, count_notes, group_by_video, queue_jobs
from cfgtui.engine.jobs.settings import JudgeSettings
from cfgtui.engine.models.settings import FrameSettings
from cfgtui.store.dataset import videos
from cfgtui.store.evaluation import denials, failure_labels, results
from cfgtui.store.evaluation.results import Result
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import JobKind


def plan_failure_labels(project: Project, run: Run, settings: JudgeSettings) -> Plan:
    """Queue the run's wrong answers that have no failure label."""
    db = project.db
    labelled = failure_labels.of_run(db, run.id)
    wrong = (one for one in results.wrong_answers(db, run.id) if one.question_key not in labelled)
    kind = JobKind.LABEL_FAILURES
    return Plan(run.name, kind, queue_jobs(db, kind, run.id, settings, _keys_by_video(wrong)))


def plan_denials(project: Project, run: Run, settings: JudgeSettings) -> Plan:
    """Queue the run's answers on true premises that this judge has not marked."""
    db = project.db
    unmarked = (
        result
        for result in results.on_true_premises(db, run.id)
        if not denials.is_marked(db, result.answer_id, settings.model.label)
    )
    queued = queue_jobs(db, JobKind.MARK_DENIALS, run.id, settings, _keys_by_video(unmarked))
    pending = len(jobs.keys_to_be_answered(db, run.id))
    notes = count_notes({"Answers still to come, which need --denials again later": pending})
    return Plan(run.name, JobKind.MARK_DENIALS, queued, notes)


def plan_second_opinions(project: Project, settings: FrameSettings, limit: int) -> Plan:
    """Queue those of the most suspect questions on which this model has given no opinion."""
    from cfgtui.engine.annotation.suspect_ranking import SuspectRanking  # It loads polars.
    from cfgtui.engine.jobs.kinds.second_opinion import lacks_opinion

    db = project.db
    with_file = videos.with_file(db)
    keys = defaultdict(list)
    without_file = 0
    for suspect in islice(SuspectRanking(db).ranked(), limit):
        if suspect.item is None or suspect.item.video_id not in with_file:
            without_file += 1
        elif lacks_opinion(db, suspect.item, settings.model.label):
            keys[suspect.item.video_id].append(suspect.question_key)
    queued = queue_jobs(db, JobKind.SECOND_OPINION, None, settings, keys)
    notes = count_notes({"Suspects skipped, as their video has no file": without_file})
    return Plan(None, JobKind.SECOND_OPINION, queued, notes)


def _keys_by_video(answers: Iterable[Result]) -> dict[int | None, list[str]]:
    return group_by_video({answer.question_key: answer.video_id for answer in answers})
