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
"""The number of items in each state, and their sum under "total"."""


@dataclass(frozen=True)
class EngineStatus:
    """The engines that are running, and the progress of every user's jobs."""

    engines: list[EngineProcess]
    jobs: list[JobProgress]

    def has_engine(self, progress: JobProgress) -> bool:
        """Return whether the account that queued these jobs has an engine running."""
        return any(engine.account == progress.account for engine in self.engines)


@dataclass(frozen=True)
class TaskShare:
    """One task's share of the live questions, and the share that the settings ask for."""

    share: float | None
    target: float | None


@dataclass(frozen=True)
class ProjectStatus:
    """A project's counts and current work, as of one moment."""

    videos: int
    missing_videos: int
    """Videos that questions or captions name, but whose file has not been imported."""
    questions: StateCounts
    captions: StateCounts
    flagged: int
    """Live questions whose caption has changed since they were drafted."""
    tasks: dict[str, StateCounts]
    """The questions of each task, by state."""
    mix: dict[str, TaskShare]
    positions: dict[int, list[int]]
    """By number of options, how many live closed questions have their answer at each position."""
    claims: list[Claim]
    assignments: list[Workload]
    runs: list[str]
    engine: EngineStatus


def engine_status(project: Project) -> EngineStatus:
    """Report the running engines and their jobs, for all users."""
    return EngineStatus(control.running_engines(project), jobs.progress(project.db))


def project_status(project: Project) -> ProjectStatus:
    """Count the project's videos and items, and report what people and engines are doing."""
    db = project.db
    with db.read():
        video_count, videos_with_file = videos.count(db)
        by_task = items.count_by_task(db)
        tasks = project.settings.sort_tasks(by_task)
        return ProjectStatus(
            videos=video_count,
            missing_videos=video_count - videos_with_file,
            questions=_with_total(items.count_by_state(db, ItemKind.QUESTION)),
            captions=_with_total(items.count_by_state(db, ItemKind.CAPTION)),
            tasks={task: _with_total(by_task[task]) for task in tasks},
            flagged=items.count_flagged(db),
            mix=_task_mix(project.settings, by_task),
            positions=items.count_by_position(db),
            claims=claims.list_all(db),
            assignments=team.workloads(db),
            runs=[run.name for run in runs.list_all(db)],
            engine=engine_status(project),
        )


def _task_mix(settings: Settings, by_task: dict[str, dict[ItemState, int]]) -> dict[str, TaskShare]:
    live_counts = {
        task: sum(count for state, count in by_state.items() if state.live)
        for task, by_state in by_task.items()
    }
    total = sum(live_counts.values())
    mix = {}
    for task in settings.sort_tasks([*settings.tasks, *live_counts]):
        share = live_counts.get(task, 0) / total if total else None
        mix[task] = TaskShare(share, target=settings.task_mix.get(task))
    return mix


def _with_total(by_state: dict[ItemState, int]) -> StateCounts:
    counts = {state.value: count for state, count in by_state.items()}
    return counts | {"total": sum(by_state.values())}
