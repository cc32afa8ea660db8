"""Queue one job for each video with work left, and record what was queued."""

from collections import defaultdict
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

VideoId = TypeVar("VideoId", bound=int | None)
"""None stands for work that belongs to no video, such as training."""


@dataclass(frozen=True)
class Plan:
    """The jobs of one kind that a request queued, for one run or for none."""

    run: str | None
    kind: JobKind
    queued: int
    """The number of results that the jobs are to produce."""
    notes: Sequence[str] = ()
    """What the user should know, such as what was skipped."""

    def run_id(self, db: Database) -> int | None:
        """Return the id of the plan's run, or None if it has no run."""
        return None if self.run is None else runs.get(db, self.run).id


Planner = Callable[[Project], Sequence[Plan]]
"""A function that queues a request's jobs in a project. A dry run passes it a copy."""


def queue_jobs(
    db: Database,
    kind: JobKind,
    run_id: int | None,
    settings: JobSettings,
    keys_by_video: Mapping[VideoId, list[str]],
) -> int:
    """Queue a job for each video that has keys, and return the number of keys.

    A key names one result to produce, such as the answer to one question.
    """
    account = unix_account()
    settings_json = settings.model_dump_json()
    with db.write():
        jobs.begin_request(db, account, kind, run_id)
        for video_id, keys in keys_by_video.items():
            if keys:
                jobs.add(db, account, JobSpec(kind, run_id, video_id, settings_json, keys))
    return sum(len(keys) for keys in keys_by_video.values())


def group_by_video(video_by_key: Mapping[str, int | None]) -> dict[int | None, list[str]]:
    """List each video's keys, as `queue_jobs` takes them."""
    keys_by_video = defaultdict(list)
    for key, video_id in video_by_key.items():
        keys_by_video[video_id].append(key)
    return keys_by_video


def count_notes(counts: Mapping[str, int]) -> list[str]:
    """Return a note such as "Videos skipped: 3." for each label whose count is not zero."""
    return [f"{label}: {count:,}." for label, count in counts.items() if count]
