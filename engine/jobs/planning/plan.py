"""What a request to the engine comes to: a job for each video with work left."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from cfgtui.engine.models.settings import JobSettings
from cfgtui.store.database.connection import Database
from cfgtui.store.evaluation import runs
from cfgtui.store.folder.project import Project
from cfgtui.store.job_queue import jobs
from cfgtui.store.job_queue.jobs import JobKind, JobSpec
from cfgtui.store.permissions import unix_account

K = TypeVar("K", bound=int | None)


@dataclass(frozen=True)
class Plan:
    run: str | None
    kind: JobKind
    queued: int
    notes: Sequence[str] = ()
    """What the person should know, such as what was skipped."""

    def run_id(self, db: Database) -> int | None:
        return None if self.run is None else runs.get(db, self.run).id


Planner = Callable[[Project], Sequence[Plan]]


def queue_jobs(
    db: Database,
    kind: JobKind,
    run_id: int | None,
    settings: JobSettings,
    keys: Mapping[K, list[str]],
) -> int:
    """Add a job for each video that has keys, and return how many results are to come."""
    account, text = unix_account(), settings.model_dump_json()
    with db.write():
        jobs.delete_finished(db, account, kind, run_id)
        for video_id, its_keys in keys.items():
            if its_keys:
                jobs.add(db, account, JobSpec(kind, run_id, video_id, text, its_keys))
    return sum(map(len, keys.values()))
