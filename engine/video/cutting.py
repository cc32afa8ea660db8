"""Cut clips from a recording. A clip refers to its recording's files, and nothing is copied."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from cfgtui.engine.video import spans
from cfgtui.engine.video.locating import open_file
from cfgtui.engine.video.names import PathIndex, composed
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.dataset import probes, sources, videos
from cfgtui.store.dataset.sources import Source, View
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project


@dataclass(frozen=True)
class Cut:
    """A span of a recording, moved to the edges of its frames."""

    recording: Video
    start: float
    views: tuple[View, ...]

    @property
    def end(self) -> float:
        """The recording's time at which its last frame stops showing."""
        return self.start + self.views[0].seconds


class ClipCutter:
    """Plans and stores clips. Each recording is opened once, however many clips it gives."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._db = project.db
        self._files: dict[int, VideoFile] = {}
        self._stored_ids: set[int] = set()
        self._by_name = PathIndex(
            (video.name, video) for video in videos.list_all(self._db, with_archived=True)
        )

    def plan(self, video: Video, start: float, end: float) -> Cut:
        """Return the frames between two of a video's times. Its views stay in step."""
        start, end = spans.snap_to_frames(self._open(video).index, start, end)
        if video.recording_id is not None:  # A part of a clip is a clip of the same recording.
            start, end = start + video.recording_start, end + video.recording_start
            video = videos.get(self._db, video.recording_id)
            start, end = spans.snap_to_frames(self._open(video).index, start, end)
        views = (spans.cut_view(view, start, end) for view in self._open(video).views)
        return Cut(video, start, tuple(views))

    def holder_of(self, name: str) -> Video | None:
        """Return the video that a clip of this name would be, if the project has it already.

        That is a clip, or a video that questions name and that has no file.
        """
        if not name.strip() or any(part in ("", ".", "..") for part in name.split("/")):
            raise UserError(f"{name!r} cannot name a clip.")
        matches = self._by_name.best_matches(name, min_parts=name.count("/") + 1)
        exact = [video for video in matches if composed(video.name) == composed(name)]
        for video in exact or matches:
            if video.path is not None and video.recording_id is None:
                raise UserError(f"The project has a video named {video.name}. Use another name.")
        if len(exact or matches) > 1:
            raise UserError(f"{name!r} could be {matches[0].name} or {matches[1].name}.")
        return next(iter(exact or matches), None)

    def store(self, name: str, cut: Cut) -> Video:
        """Add the clip, or give this span to the video that `holder_of` returns."""
        db, recording = self._db, cut.recording
        assert recording.path and recording.path_at_import and recording.fingerprint
        if not recording.has_views and recording.id not in self._stored_ids:
            file = self._open(recording)
            path = os.path.relpath(file.path, self._project.video_root)
            sources.save(db, Source(recording.fingerprint, file.index), path, str(file.path))
            self._stored_ids.add(recording.id)
        holder = self.holder_of(name)
        clip = replace(
            holder or videos.add(db, name),
            path=str(Path(recording.path, name)),
            path_at_import=str(Path(recording.path_at_import, name)),
            recording_id=recording.id,
            recording_start=cut.start,
        )
        if holder is None:
            self._by_name.add(name, clip)
        elif holder.fingerprint not in (None, sources.fingerprint_of(cut.views)):
            probes.discard_single_frame(db, clip.id)
        videos.link_views(db, clip, cut.views)
        return clip

    def _open(self, video: Video) -> VideoFile:
        if video.id not in self._files:
            self._files[video.id] = open_file(self._project, video.id)
        return self._files[video.id]
