"""Where a project stands: its items, its runs and the engine's work."""

from dataclasses import dataclass

from cfgtui.engine.jobs import control
from cfgtui.engine.workflow import team
from cfgtui.engine.workflow.team import Workload
from cfgtui.store import claims, items, jobs, runs, videos
from cfgtui.store.claims import Claim
from cfgtui.store.engines import Engine
from cfgtui.store.items import Kind, State
from cfgtui.store.jobs import Progress
from cfgtui.store.project import Project
from cfgtui.store.settings import Settings

Counts = dict[str, int]
"""By state, and under "total"."""


@dataclass(frozen=True)
class EngineStatus:
    engines: list[Engine]
    jobs: list[Progress]

    def is_served(self, progress: Progress) -> bool:
        return any(engine.account == progress.account for engine in self.engines)


@dataclass(frozen=True)
class Share:
    """One task's part of the live questions."""

    share: float | None
    target: float | None


@dataclass(frozen=True)
class ProjectStatus:
    videos: int
    missing_videos: int
    """Those that are named by questions or captions, and have no file yet."""
    questions: Counts
    captions: Counts
    flagged: int
    """Live questions whose caption has changed since they were drafted."""
    tasks: dict[str, Counts]
    mix: dict[str, Share]
    positions: dict[int, list[int]]
    """For live closed questions with each number of options, how often each one is right."""
    claims: list[Claim]
    assignments: list[Workload]
    runs: list[str]
    engine: EngineStatus


def engine_status(project: Project) -> EngineStatus:
    return EngineStatus(control.running(project), jobs.progress(project.db))


def project_status(project: Project) -> ProjectStatus:
    db = project.db
    with db.read():
        (named, with_file), by_task = videos.count(db), items.count_by_task(db)
        return ProjectStatus(
            videos=named,
            missing_videos=named - with_file,
            questions=_counts(items.count_by_state(db, Kind.QUESTION)),
            captions=_counts(items.count_by_state(db, Kind.CAPTION)),
            tasks={task: _counts(by_task[task]) for task in project.settings.in_order(by_task)},
            flagged=items.count_flagged(db),
            mix=_mix(project.settings, by_task),
            positions=items.count_by_position(db),
            claims=claims.every(db),
            assignments=team.workloads(db),
            runs=[run.name for run in runs.every(db)],
            engine=engine_status(project),
        )


def _mix(settings: Settings, by_task: dict[str, dict[State, int]]) -> dict[str, Share]:
    live = {task: sum(n for s, n in counts.items() if s.live) for task, counts in by_task.items()}
    total = sum(live.values())
    return {
        task: Share(live.get(task, 0) / total if total else None, settings.mix.get(task))
        for task in settings.in_order([*settings.tasks, *live])
    }


def _counts(by_state: dict[State, int]) -> Counts:
    return {state.value: n for state, n in by_state.items()} | {"total": sum(by_state.values())}
