"""Where a project stands: its items, its runs and the engine's work."""

from dataclasses import dataclass

from cfgtui.engine.annotation import team
from cfgtui.engine.annotation.team import Workload
from cfgtui.engine.jobs.runtime import control
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.items import ItemKind, ItemState
from cfgtui.store.evaluation import runs
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import Settings
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.engines import EngineProcess
from cfgtui.store.job_queue.jobs import JobProgress
from cfgtui.store.review import claims
from cfgtui.store.review.claims import Claim

StateCounts = dict[str, int]
"""By state, and under "total"."""


@dataclass(frozen=True)
class EngineStatus:
    engines: list[EngineProcess]
    jobs: list[JobProgress]

    def has_engine(self, progress: JobProgress) -> bool:
        return any(engine.account == progress.account for engine in self.engines)


@dataclass(frozen=True)
class TaskShare:
    """One task's part of the live questions."""

    share: float | None
    target: float | None


@dataclass(frozen=True)
class ProjectStatus:
    videos: int
    missing_videos: int
    """Those that are named by questions or captions, and have no file yet."""
    questions: StateCounts
    captions: StateCounts
    flagged: int
    """Live questions whose caption has changed since they were drafted."""
    tasks: dict[str, StateCounts]
    mix: dict[str, TaskShare]
    positions: dict[int, list[int]]
    """For live closed questions with each number of options, how often each one is right."""
    claims: list[Claim]
    assignments: list[Workload]
    runs: list[str]
    engine: EngineStatus


def engine_status(project: Project) -> EngineStatus:
    return EngineStatus(control.running_engines(project), jobs.progress(project.db))


def project_status(project: Project) -> ProjectStatus:
    db = project.db
    with db.read():
        (named, with_file), by_task = videos.count(db), items.count_by_task(db)
        return ProjectStatus(
            videos=named,
            missing_videos=named - with_file,
            questions=_counts(items.count_by_state(db, ItemKind.QUESTION)),
            captions=_counts(items.count_by_state(db, ItemKind.CAPTION)),
            tasks={task: _counts(by_task[task]) for task in project.settings.sort_tasks(by_task)},
            flagged=items.count_flagged(db),
            mix=_mix(project.settings, by_task),
            positions=items.count_by_position(db),
            claims=claims.list_all(db),
            assignments=team.workloads(db),
            runs=[run.name for run in runs.list_all(db)],
            engine=engine_status(project),
        )


def _mix(settings: Settings, by_task: dict[str, dict[ItemState, int]]) -> dict[str, TaskShare]:
    live = {task: sum(n for s, n in counts.items() if s.live) for task, counts in by_task.items()}
    total = sum(live.values())
    return {
        task: TaskShare(live.get(task, 0) / total if total else None, settings.task_mix.get(task))
        for task in settings.sort_tasks([*settings.tasks, *live])
    }


def _counts(by_state: dict[ItemState, int]) -> StateCounts:
    return {state.value: n for state, n in by_state.items()} | {"total": sum(by_state.values())}
