"""Find the videos that were shown wrongly before format 3, and outdate what rests on them."""

import logging
import os
from dataclasses import dataclass

from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import probes, videos
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import unchecked_videos
from cfgtui.store.folder import releases
from cfgtui.store.folder.project import Project

CORRECTED_TAG = "video_corrected"

_MANY_VIDEOS = 100  # To check more takes long enough that the wait needs explaining.

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Correction:
    video_name: str
    stale_answers: int
    restored_questions: int


def check_earlier_videos(project: Project) -> None:
    """Check each video that an earlier format imported, once its file can be read.

    A release is left as it was frozen.
    """
    video_ids = _unchecked_videos_within_reach(project)
    if not video_ids or releases.is_release(project):
        return
    # Every command comes through here, and few have a use for the decoder, which is slow to load.
    from cfgtui.engine.video.display import needs_correction
    from cfgtui.engine.video.index import read_first_frame
    from cfgtui.engine.video.locating import open_file

    if len(video_ids) > _MANY_VIDEOS:
        _log.warning("Checking %d videos for mirroring and HDR.", len(video_ids))
    db = project.db
    corrections = []
    try:
        for video_id in video_ids:
            try:
                changed = needs_correction(read_first_frame(open_file(project, video_id).path))
            except UserError:
                continue  # `doctor` reports such a file, and so does any job that needs it.
            with db.write():
                # Another process may have checked it meanwhile.
                if changed and unchecked_videos.contains(db, video_id):
                    corrections.append(_record_correction(db, videos.get(db, video_id)))
                unchecked_videos.remove(db, video_id)
    finally:
        if corrections:
            _log.warning("%s", _describe(corrections))


def _unchecked_videos_within_reach(project: Project) -> list[int]:
    """Return those whose files exist. A project without its videos does this at every opening."""
    root = project.video_root
    return [
        video_id
        for video_id, path, path_at_import in unchecked_videos.list_paths(project.db)
        if os.path.isfile(f"{root}/{path}") or os.path.isfile(path_at_import)  # noqa: PTH113
    ]


def _record_correction(db: Database, video: Video) -> _Correction:
    videos.add_tags(db, video.id, {CORRECTED_TAG: ""})
    return _Correction(
        video.name,
        stale_answers=unchecked_videos.record_new_picture(db, video),
        restored_questions=probes.discard_single_frame(db, video.id),
    )


def _describe(corrections: list[_Correction]) -> str:
    lines = [
        "Videos that are mirrored, HDR or wide-gamut, which an earlier cfgtui showed wrongly: "
        f"{len(corrections):,}, such as {corrections[0].video_name!r}. Look again at what their "
        f"questions and captions say of sides and colours: `cfgtui annotate --tag {CORRECTED_TAG}`."
    ]
    if stale := sum(correction.stale_answers for correction in corrections):
        lines.append(
            f"Answers on them that are now stale: {stale:,}. Repeat their runs to ask them again."
        )
    if restored := sum(correction.restored_questions for correction in corrections):
        lines.append(
            f"Questions that were filtered on a wrong frame, and are drafts again: {restored:,}."
        )
    return "\n".join(lines)
