"""Make videos of folders: one of numbered pictures, or an episode whose files are its views."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cfgtui.engine.video import pictures, spans
from cfgtui.engine.video.index import build_index, fingerprint, is_cut_off
from cfgtui.store.dataset import sources
from cfgtui.store.dataset.sources import Source, View
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project

_LENGTH_TOLERANCE_SECONDS = 0.25
_MAX_EXAMPLES = 3
_MAX_CAMERAS_NAMED = 10


@dataclass(frozen=True)
class ComposedVideo:
    """A video that is made of views, before it is stored."""

    path: Path
    """What it is known by, and named after. For a LeRobot episode, no such file exists."""
    views: Sequence[View]
    tags: Mapping[str, object] = field(default_factory=dict)


class SourceIndexer:
    """Indexes each source once, and not at all if the project knows it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._source_by_path: dict[Path, Source | UserError] = {}
        self.warnings: list[str] = []
        self.cut_off: list[str] = []

    def index(self, path: Path, fps: float | None = None) -> Source:
        """Return the source at a path, which with `fps` is a folder of pictures."""
        if path not in self._source_by_path:
            try:
                self._source_by_path[path] = self._folder(path, fps) if fps else self._file(path)
            except UserError as error:
                self._source_by_path[path] = error
            except OSError as error:
                self._source_by_path[path] = UserError(f"{path}: {error.strerror}.")
        source = self._source_by_path[path]
        if isinstance(source, UserError):
            raise source
        return source

    def save(self) -> None:
        """Store the sources, and where they are."""
        root = self._project.video_root
        for path, source in self._source_by_path.items():
            if isinstance(source, Source):
                sources.save(self._project.db, source, os.path.relpath(path, root), str(path))

    def _file(self, path: Path) -> Source:
        content = fingerprint(path)
        if known := sources.find(self._project.db, content):
            return known
        index = build_index(path)
        if is_cut_off(path, index):
            self.cut_off.append(str(path))
        return Source(content, index)

    def _folder(self, folder: Path, fps: float) -> Source:
        names = pictures.list_pictures(folder)
        if gap := pictures.find_gap(names):
            self.warnings.append(
                f"{folder} has no pictures between the numbers {gap[0]} and {gap[1]}. Those that "
                "it has follow each other evenly, so later times are earlier than they were."
            )
        content = pictures.folder_fingerprint(folder, names, fps)
        known = sources.find(self._project.db, content)
        return known or Source(content, pictures.build_folder_index(folder, names, fps), fps)


def group_by_folder(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    """Return each folder's video files and folders of pictures, which are its views."""
    by_folder = defaultdict(list)
    for path in sorted(paths):
        by_folder[path.parent].append(path)
    return by_folder


def view_name(path: Path) -> str:
    """Name a view after its file, without the extension and without the episode's own name."""
    name = path.name if path.is_dir() else path.stem
    for separator in "_-. ":
        name = name.removeprefix(path.parent.name + separator) or name
    return name


def make_episode(
    folder: Path,
    paths: Sequence[Path],
    indexer: SourceIndexer,
    fps: float | None,
    offsets: Mapping[str, float],
) -> ComposedVideo:
    """Make a video with a view for each path. If one cannot be read, there is no such video."""
    views: dict[str, View] = {}
    for path in paths:
        name = view_name(path)
        if name in views:
            raise UserError(f"{folder} has two files for the view {name!r}. Keep one of them.")
        try:
            source = indexer.index(path, fps if path.is_dir() else None)
            views[name] = spans.whole_view(name, source, offsets.get(name, 0))
        except UserError as error:
            raise UserError(f"{error} So the episode {folder.name} is left out.") from error
    return ComposedVideo(folder, list(views.values()))


def describe_uneven_views(composed: Sequence[ComposedVideo]) -> list[str]:
    """Warn of episodes that lack a camera which others have, or whose views differ in length."""
    counts = Counter(view.name for video in composed for view in video.views if view.name)
    episodes = [video for video in composed if video.views[0].name]
    warnings = []
    for name, count in counts.most_common(_MAX_CAMERAS_NAMED):
        if count < len(episodes):
            lacking = [
                video.path.name
                for video in episodes
                if all(view.name != name for view in video.views)
            ]
            warnings.append(
                f"Episodes in which the camera {name} is missing: {len(lacking):,}, such as "
                f"{', '.join(lacking[:_MAX_EXAMPLES])}."
            )
    uneven = [video for video in episodes if _spread(video.views) > _LENGTH_TOLERANCE_SECONDS]
    if uneven:
        lengths = ", ".join(f"{view.name} {view.seconds:.2f} s" for view in uneven[0].views)
        warnings.append(
            f"Episodes whose views differ in length: {len(uneven):,}, such as "
            f"{uneven[0].path.name} ({lengths}). Side by side, they last as long as the first. "
            "If a camera began late, give --offset."
        )
    return warnings


def _spread(views: Sequence[View]) -> float:
    """Return how far apart the views' ends are, beyond the longest frame."""
    lengths = [view.seconds for view in views]
    return max(lengths) - min(lengths) - max(view.seconds / view.frame_count for view in views)
