"""Tie the paths by which questions and captions name videos to the videos' files.

Either may be imported first. Benchmarks often name a video by a path on their authors' machine,
so a file in another folder is taken if nothing speaks against it. The path is remembered, and
gets a better file when one is imported.
"""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.video.names import (
    PathIndex,
    bare_name,
    composed,
    count_matching_parts,
    list_choices,
    path_parts,
    paths_agree,
    shortest_names,
)
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import probes, videos
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError

# Label Studio stores an uploaded file under a random prefix, in a folder of its own.
_UPLOAD = re.compile(r"(?:^|/)upload/\d+/[0-9a-f]{8}-(?P<name>[^/]+)$")


@dataclass(eq=False)
class VideoMatch:
    """A video of the project, or one that an import will add."""

    video: Video | None
    listed_path: str
    """The fullest path by which questions and captions name it, or else its name."""
    file: str | None = None
    takes_file_from: Video | None = None


class VideoNames:
    """Matches the video names in one import to the project's videos. Only `save` writes."""

    def __init__(self, db: Database, names: Iterable[str]) -> None:
        self._db = db
        all_videos = videos.list_all(db, with_archived=True)
        names = list(dict.fromkeys(names))
        self._uploads = _names_before_upload(names, all_videos)
        self._shortest_names = shortest_names(self._uploads.get(name, name) for name in names)
        self._ids_with_items = videos.ids_with_items(db)
        self._by_name: dict[str, VideoMatch] = {}
        self._index = PathIndex[VideoMatch]()
        self._in_other_folders: list[str] = []
        self._kept_apart: list[str] = []
        self.matches: dict[str, VideoMatch] = {}
        self.problems: dict[str, str] = {}
        """Why each of the names that are not in `matches` cannot be used."""

        bare_names = set(map(bare_name, self._shortest_names))
        for video in all_videos:
            if bare_name(video.name) not in bare_names:
                continue
            match = VideoMatch(video, video.listed_path or video.name, video.path_at_import)
            self._by_name[composed(video.name)] = match
            self._index.add(match.listed_path, match)
            if match.file:
                self._index.add(match.file, match)
        # With the fullest paths first, the outcome does not depend on the order of the rows.
        for name in sorted(self._shortest_names, key=lambda name: -len(path_parts(name))):
            try:
                self.matches[name] = self._by_name.get(composed(name)) or self._match(name)
            except ValueError as error:
                self.problems[name] = str(error)
        for upload, name in self._uploads.items():
            if name in self.matches:
                self.matches[upload] = self.matches[name]
            else:
                self.problems[upload] = self.problems[name]

    def save(self) -> dict[str, Video]:
        """Add the videos that the project lacks, without a file, and return each name's video."""
        ids = {}
        added_names = set()
        for match in dict.fromkeys(self.matches[name] for name in self._shortest_names):
            path = match.listed_path
            video = match.video
            if video is None:
                name = self._shortest_names[path]
                # A name that is taken gets a stand-in, until the namesakes are renamed below.
                video = videos.add(self._db, f"//{path}" if name in self._by_name else name)
                added_names.add(bare_name(name))
            else:
                name = video.name
            if path != video.listed_path and _is_fuller(path, name):
                videos.set_listed_path(self._db, video.id, path)
            if match.takes_file_from:
                videos.move_file(self._db, match.takes_file_from.id, video.id)
                probes.discard_single_frame(self._db, match.takes_file_from.id)
            ids[match] = video.id
        rename_namesakes(self._db, added_names)
        by_id = {video.id: video for video in videos.list_all(self._db, with_archived=True)}
        return {name: by_id[ids[match]] for name, match in self.matches.items()}

    def warnings(self) -> list[str]:
        """Say where folders were set aside, and where they kept videos of one name apart."""
        examples_by_heading = {
            "Video names that were matched although their folders differ": self._in_other_folders,
            "Videos that are new, since their namesakes are in other folders": self._kept_apart,
            "Videos whose name lost the prefix of Label Studio's upload": [
                f"{name} for {upload}" for upload, name in self._uploads.items()
            ],
        }
        return [
            f"{heading}: {len(examples):,}, such as {examples[0]}."
            for heading, examples in examples_by_heading.items()
            if examples
        ]

    def _match(self, name: str) -> VideoMatch:
        if not bare_name(name):
            raise ValueError("the video's name is empty")
        # If this import tells several videos apart by their folders, those must match too.
        min_parts = len(path_parts(self._shortest_names[name]))
        candidates = self._index.best_matches(name, min_parts)
        fitting = [match for match in candidates if _could_be(name, match)]
        if len(fitting) > 1:
            choices = list_choices([match.listed_path for match in fitting])
            raise ValueError(f"the video {name!r} could be {choices}. Give its folder too")
        if fitting:
            self._join(name, fitting[0])
            return fitting[0]

        match = VideoMatch(None, name)
        self._index.add(name, match)
        for other in candidates:
            if other.file and _fits_better(name, other.listed_path, other.file):
                match.file, match.takes_file_from, other.file = other.file, other.video, None
                break
        if candidates:
            self._kept_apart.append(f"{name} beside {candidates[0].listed_path}")
        return match

    def _join(self, name: str, match: VideoMatch) -> None:
        """Take a name for a known video, and remember its folders."""
        in_other_folder = bool(match.file and not paths_agree(name, match.file))
        is_fuller = _is_fuller(name, match.listed_path)
        if in_other_folder or (is_fuller and not match.file):
            self._in_other_folders.append(f"{name} to {match.file or match.listed_path}")
        # A video that has items of its own must keep its file, even if a better one comes.
        keeps_file = in_other_folder and match.video and match.video.id in self._ids_with_items
        if is_fuller and not keeps_file:
            match.listed_path = name
            self._index.add(name, match)


def match_files(paths: Sequence[Path], known: Iterable[Video]) -> dict[Path, Video]:
    """Match new files to the videos that lack a file, or have one that fits their path worse."""
    index = PathIndex((str(path), path) for path in paths)
    bids = []
    for video in known:
        listed_path = video.listed_path or video.name
        if video.path_at_import is None:
            min_parts = len(path_parts(video.name))
        elif video.listed_path:
            min_parts = count_matching_parts(listed_path, video.path_at_import) + 1
        else:
            continue
        if candidates := index.best_matches(listed_path, min_parts):
            parts = count_matching_parts(listed_path, str(candidates[0]))
            bids.append((parts, video, listed_path, candidates))

    video_by_path: dict[Path, Video] = {}
    for _, video, listed_path, candidates in sorted(bids, key=lambda bid: -bid[0]):
        free = [path for path in candidates if path not in video_by_path]
        if len(free) > 1 and paths_agree(listed_path, str(free[0])):
            raise UserError(
                f"Questions name the video {listed_path!r}, which could be {free[0]} or "
                f"{free[1]}. Import the right one first. Nothing was imported."
            )
        if len(free) == 1 and not _names_another_file(listed_path, str(free[0])):
            video_by_path[free[0]] = video
    return video_by_path


def rename_namesakes(db: Database, bare_names: Collection[str]) -> None:
    """Give the videos with these bare names just enough folders to tell them apart."""
    paths = {
        video: video.path_at_import or video.listed_path or video.name
        for video in videos.list_all(db, with_archived=True)
        if bare_name(video.name) in bare_names
    }
    names = shortest_names(paths.values())
    taken = {video.name for video, path in paths.items() if video.name == names[path]}
    new_names = {}
    for video, path in paths.items():
        # Two files can differ only in how an accent is spelled. One of them then keeps its name.
        if names[path] not in taken:
            taken.add(names[path])
            new_names[video.id] = names[path]
    for video_id in new_names:  # Names are unique, and one video may take another's old name.
        videos.rename(db, video_id, f"//{video_id}")
    for video_id, name in new_names.items():
        videos.rename(db, video_id, name)


def _names_before_upload(names: Sequence[str], known: Iterable[Video]) -> dict[str, str]:
    """Map the paths of Label Studio's uploads to the names that the files had before.

    A prefix stays if it tells two uploads apart, or if the project's video has it too.
    """
    originals = {name: match["name"] for name in names if (match := _UPLOAD.search(name))}
    if not originals:
        return {}
    counts = Counter(originals.values())
    known_names = {bare_name(video.name) for video in known}
    return {
        upload: name
        for upload, name in originals.items()
        if counts[name] == 1 and bare_name(upload) not in known_names
    }


def _could_be(name: str, match: VideoMatch) -> bool:
    """Return whether nothing speaks against taking a name for a video with its base name."""
    if paths_agree(name, match.listed_path):
        is_news = _is_fuller(name, match.listed_path)
        return not (is_news and match.file and _names_another_file(name, match.file))
    if match.file is None:
        return False
    # The two paths differ only above the folder in which the file is.
    parts = count_matching_parts(name, match.file)
    return parts > 1 and parts == count_matching_parts(match.listed_path, match.file)


def _is_fuller(path: str, other: str) -> bool:
    return len(path_parts(path)) > len(path_parts(other))


def _fits_better(path: str, other: str, file: str) -> bool:
    return count_matching_parts(path, file) > count_matching_parts(other, file)


def _names_another_file(name: str, file: str) -> bool:
    """Return whether a name leads to a different file, from one of the folders above `file`."""
    if paths_agree(name, file):
        return False
    path = Path(file)
    relative = Path(*path_parts(name)[:-1], path.name)
    # Unlike Path's methods, these raise nothing for a folder that may not be read.
    return any(
        os.path.isfile(other) and os.path.realpath(other) != os.path.realpath(path)  # noqa: PTH113
        for other in (folder / relative for folder in path.parents)
    )
