"""Turn a request to synthesize tools into a job."""

from collections import defaultdict
from collections.abc import Sequence

from cfgtui.engine.jobs.kinds.synthesize import (
    QUESTIONS_PER_BATCH,
)
from cfgtui.engine.jobs.planning.plan import Plan, queue_jobs
from cfgtui.engine.jobs.settings import SynthesisSettings
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import tools
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import stable_random
from cfgtui.store.job_queue.jobs import JobKind

DEFAULT_HELD_OUT = 50


def plan_synthesis(project: Project, settings: SynthesisSettings, count: int | None = None) -> Plan:
    db = project.db
    live = [item for item in items.questions(db) if item.state.live]
    count = count or min(DEFAULT_HELD_OUT, len(live) // 2)
    if not 0 < count < len(live):
        raise UserError(
            f"Synthesis must leave questions to audit on, and there are {len(live)} in all."
        )
    keys = stratified_keys(live, settings.seed)[:count]
    with db.write():
        found = tools.begin_synthesis(db, f"{settings.model.label} seed {settings.seed}", keys)
        left = sorted(
            set(range(-(-count // QUESTIONS_PER_BATCH))) - tools.finished_batches(db, found)
        )
        its = settings.model_copy(update={"synthesis_id": found})
        queued = queue_jobs(db, JobKind.SYNTHESIZE, None, its, {None: list(map(str, left))})
    note = f"{count:,} of {len(live):,} questions are held out of runs with --tools dynamic."
    return Plan(None, JobKind.SYNTHESIZE, queued, [note])


def stratified_keys(questions: Sequence[Item[Question]], seed: int) -> list[str]:
    """In an order in which every beginning has each task's share."""
    by_task = defaultdict(list)
    for item in sorted(questions, key=lambda item: stable_random("synthesis", seed, item.key)):
        by_task[item.content.task].append(item.key)
    places = {key: (n + 0.5) / len(keys) for keys in by_task.values() for n, key in enumerate(keys)}
    return sorted(places, key=places.__getitem__)
