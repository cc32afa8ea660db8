"""What a request to the engine comes to: a job for each video with work left."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from cfgtui.engine.jobs.settings import JobSettings
from cfgtui.store import jobs, runs
from cfgtui.store.authors import unix_account
from cfgtui.store.database import Database
from cfgtui.store.jobs import JobKind, Work
from cfgtui.store.project import Project

K = TypeVar("K", bound=int | None)


@dataclass(frozen=True)
class Plan:
    run: str | None
    kind: JobKind
    queued: int
    notes: Sequence[str] = ()
    """What the person should know, such as what was skipped."""

    def run_id(self, db: Database) -> int | None:
        return None if self.run is None else runs.named(db, self.run).id


Planner = Callable[[Project], Sequence[Plan]]


def queue(
    db: Database,
    kind: JobKind,
    run_id: int | None,
    settings: JobSettings,
    keys: Mapping[K, list[str]],
) -> int:
    """Add a job for each video that has keys, and return how many results are to come."""
    account, text = unix_account(), settings.model_dump_json()
    with db.write():
        jobs.forget_finished(db, account, kind, run_id)
        for video_id, its_keys in keys.items():
            if its_keys:
                jobs.add(db, account, Work(kind, run_id, video_id, text, its_keys))
    return sum(map(len, keys.values()))
