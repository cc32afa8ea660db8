"""The video files that an export's rows refer to: the project's own, or copies beside the rows."""

import re
from pathlib import Path, PurePosixPath

from cfgtui.engine.video.locating import locate_file, open_file
from cfgtui.engine.video.names import bare_name, path_parts
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.engine.video.writer import write_video
from cfgtui.store.dataset import sources
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project

FOLDER = "videos"

_Clip = tuple[float, float] | None


class VideoFiles:
    """Names the files of each video's views, and notes those that the export must write."""

    def __init__(self, project: Project, *, copying: bool) -> None:
        self.copying = copying
        """Whether the files are written with the export, and so have relative paths."""
        self._project = project
        self._paths: dict[tuple[int, _Clip], dict[str, str]] = {}
        self._to_write: dict[str, tuple[Video, str, _Clip]] = {}
        self._taken: set[str] = set()

    def of(self, video: Video, clip: _Clip = None) -> dict[str, str]:
        """Return the path for each view's name, or nothing if the video has no file.

        A copy holds only the frames of `clip`.
        """
        key = (video.id, clip if self.copying else None)
        if key not in self._paths:
            self._paths[key] = self._copies(video, clip) if self.copying else self._originals(video)
        return self._paths[key]

    def write(self, scratch: Path) -> dict[str, Path]:
        """Return the file to copy to each relative path. New ones are encoded into `scratch`."""
        files = {}
        for number, (relative, (video, name, clip)) in enumerate(self._to_write.items()):
            view = self._open(video).choose_views([name])
            if view.is_whole_file and clip is None:
                files[relative] = view.path
            else:
                files[relative] = scratch / f"{number}.mp4"
                write_video(view, files[relative], view.index.frames_in(clip))
        return files

    def describe_views(self, video: Video) -> list[dict[str, object]]:
        """Say which frames of which source each view has. A plain video has no such list."""
        db = self._project.db
        return [
            {
                "name": view.name,
                "source": self._source_name(video, sources.places(db, view.source)[0][1]),
                "first_frame": view.first_frame,
                "frame_count": view.frame_count,
                "start": round(view.start, 6),
                "end": round(view.start + view.seconds, 6),
            }
            for view in sources.views_of(db, video.fingerprint)
        ]

    def _source_name(self, video: Video, found_at: str) -> str:
        """Name a source by its path below the video's recording or dataset."""
        source = Path(found_at)
        for folder in Path(video.path_at_import or "").parents:
            if source.parent.is_relative_to(folder) and folder != folder.parent:
                return source.relative_to(folder).as_posix()
        return source.name

    def _originals(self, video: Video) -> dict[str, str]:
        path = locate_file(self._project, video)
        if path is None or not video.has_views:
            return {"": str(path)} if path else {}
        views = self._open(video).views
        if not all(view.is_whole_file for view in views):
            raise UserError(
                f"{video.name} is not a whole video file, so another program would see other "
                "pictures. Add --with-videos, which writes it as one."
            )
        return {view.name: str(view.path) for view in views}

    def _copies(self, video: Video, clip: _Clip) -> dict[str, str]:
        if video.path is None:
            return {}
        *folders, _ = map(_safe_name, path_parts(video.name))
        stem = _safe_name(bare_name(video.name)) + (f"_{clip[0]:g}-{clip[1]:g}" if clip else "")
        paths = {}
        for view in self._open(video).views:
            if clip and clip[0] >= view.index.seconds:
                raise UserError(
                    f"A question's clip starts at {clip[0]:g} s, after {video.name} ends."
                )
            suffix = view.path.suffix if view.is_whole_file and not clip else ".mp4"
            base = str(
                PurePosixPath(FOLDER, *folders, stem, _safe_name(view.name) if view.name else "")
            )
            while (base + suffix).casefold() in self._taken:  # Some file systems ignore case.
                base += "_"
            self._taken.add((base + suffix).casefold())
            paths[view.name] = base + suffix
            self._to_write[base + suffix] = (video, view.name, clip)
        return paths

    def _open(self, video: Video) -> VideoFile:
        return open_file(self._project, video.id)


def _safe_name(name: str) -> str:
    """Replace what a file's name cannot hold on some system, and a dot that would hide it."""
    return re.sub(r'^\.|[\x00-\x1f<>:"/\\|?*]', "_", name)
