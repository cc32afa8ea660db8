"""Choose the questions that tool synthesis reads, and queue its job."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil

from cfgtui.engine.jobs.kinds.synthesize import QUESTIONS_PER_BATCH
from cfgtui.engine.jobs.planning.plan import Plan, queue_jobs
from cfgtui.engine.jobs.settings import DEFAULT_SYNTHESIS_QUESTIONS, SynthesisSettings
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import tools
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import stable_random
from cfgtui.store.job_queue.jobs import JobKind


def plan_synthesis(project: Project, settings: SynthesisSettings, count: int | None = None) -> Plan:
    """Start or resume a synthesis on `count` questions, and queue its unfinished batches."""
    db = project.db
    questions = [item for item in items.questions(db) if item.state.live]
    total = len(questions)
    count = count or min(DEFAULT_SYNTHESIS_QUESTIONS, total // 2)
    if not 0 < count < total:
        raise UserError(
            f"Synthesis must leave questions to audit on, and there are {total} in all."
        )

    keys = stratified_keys(questions, settings.seed)[:count]
    with db.write():
        label = f"{settings.model.label} seed {settings.seed}"
        synthesis_id = tools.begin_synthesis(db, label, keys)
        finished = tools.finished_batches(db, synthesis_id)
        batch_count = ceil(count / QUESTIONS_PER_BATCH)
        batches = [str(number) for number in range(batch_count) if number not in finished]
        job_settings = settings.model_copy(update={"synthesis_id": synthesis_id})
        # The job belongs to no run and no video. Its keys are the batches' numbers.
        queued = queue_jobs(db, JobKind.SYNTHESIZE, None, job_settings, {None: batches})
    note = f"{count:,} of {total:,} questions are held out of runs with --tools dynamic."
    return Plan(None, JobKind.SYNTHESIZE, queued, [note])


def stratified_keys(questions: Sequence[Item[Question]], seed: int) -> list[str]:
    """Shuffle the questions' keys so that any prefix holds the tasks in their overall shares."""
    keys_by_task = defaultdict(list)
    for item in sorted(questions, key=lambda item: stable_random("synthesis", seed, item.key)):
        keys_by_task[item.content.task].append(item.key)

    # Each task's keys are spread evenly from 0 to 1, so that sorting interleaves the tasks.
    positions = {}
    for keys in keys_by_task.values():
        for index, key in enumerate(keys):
            positions[key] = (index + 0.5) / len(keys)
    return sorted(positions, key=lambda key: positions[key])
