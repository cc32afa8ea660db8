"""Find the videos that were shown wrongly before format 3, and make their answers stale."""

import logging
import os

from cfgtui.store.dataset import videos
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import unchecked_videos
from cfgtui.store.folder import releases
from cfgtui.store.folder.project import Project

_log = logging.getLogger(__name__)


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
    from cfgtui.engine.video.library import open_file

    for video_id in video_ids:
        video = videos.get(project.db, video_id)
        try:
            changed = needs_correction(read_first_frame(open_file(project, video_id).path))
        except UserError:
            continue  # `doctor` reports such a file, and so does any job that needs it.
        if stale_count := unchecked_videos.record_check(project.db, video, picture_changed=changed):
            _log.warning(
                "%r is mirrored, HDR or wide-gamut, which an earlier cfgtui showed wrongly. "
                "Answers on it that are now stale: %d. Repeat their runs to ask them again.",
                video.name,
                stale_count,
            )


def _unchecked_videos_within_reach(project: Project) -> list[int]:
    """Return those whose files exist. A project without its videos does this at every opening."""
    root = project.video_root
    return [
        video_id
        for video_id, path, path_at_import in unchecked_videos.list_paths(project.db)
        if os.path.isfile(f"{root}/{path}") or os.path.isfile(path_at_import)  # noqa: PTH113
    ]
