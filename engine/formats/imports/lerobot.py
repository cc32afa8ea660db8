"""Import a LeRobot dataset: each episode becomes a video, and its cameras become views."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from cfgtui.engine.formats.readers.lerobot import Camera, Episode, read_episodes
from cfgtui.engine.video import library, spans
from cfgtui.engine.video.episodes import ComposedVideo, SourceIndexer
from cfgtui.engine.video.library import VideoImport
from cfgtui.store.dataset.sources import View
from cfgtui.store.dataset.videos import TASK_TAG
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project


def import_lerobot(
    project: Project,
    folder: Path,
    track: Callable[[Sequence[Path]], Iterable[Path]] = iter,
    tags: Mapping[str, str] | None = None,
) -> VideoImport:
    """Add the dataset's episodes. One whose frames are in doubt is reported, and left out."""
    folder = folder.resolve()
    episodes, warnings = read_episodes(folder)
    report = VideoImport(warnings=warnings)
    indexer = SourceIndexer(project)
    by_path = {folder / episode.name: episode for episode in episodes}
    absent = {
        name
        for name in episodes[0].cameras
        if not any(episode.cameras[name].path.exists() for episode in episodes)
    }
    if len(absent) == len(episodes[0].cameras):
        example = next(iter(episodes[0].cameras.values())).path
        raise UserError(f"None of the dataset's video files is there, such as {example}.")
    report.warnings += [
        f"The camera {name} is missing in every episode." for name in sorted(absent)
    ]
    composed = []
    for path in track(list(by_path)):
        episode = by_path[path]
        try:
            views = [
                _view(indexer, episode, name, camera)
                for name, camera in episode.cameras.items()
                if camera.path.exists()
            ]
            if not views:
                raise UserError("The files of all its cameras are missing.")
        except UserError as error:
            report.unreadable.append(f"{episode.name} is left out. {error}")
        else:
            episode_tags = {TASK_TAG: episode.task or None, **(tags or {})}
            composed.append(ComposedVideo(path, views, episode_tags))
    library.store_videos(project, f"import lerobot {folder.name}", report, composed, indexer)
    return report


def _view(indexer: SourceIndexer, episode: Episode, name: str, camera: Camera) -> View:
    source = indexer.index(camera.path)
    index = source.index
    frames = range(len(index))
    if camera.span:
        # These are sums of the episodes' lengths, and so are rounded either way.
        first, stop = (spans.nearest_edge(index, time - index.times[0]) for time in camera.span)
        frames = range(first, stop)
    if len(frames) != episode.frame_count:
        place = "from {:g} to {:g} s ".format(*camera.span) if camera.span else ""
        problem = (
            f"It should have {episode.frame_count:,} frames, and the camera {name} has "
            f"{len(frames):,} {place}in {camera.path}, which lasts {index.seconds:.2f} s."
        )
        # In a shared file, the frames too many or too few could be another episode's.
        if camera.span:
            raise UserError(problem)
        indexer.warnings.append(f"{episode.name}: {problem}")
    return spans.view_of_frames(name, source, frames)
