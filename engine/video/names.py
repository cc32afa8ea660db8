"""Match the video names in imported files and in commands against the project's videos."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import videos
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError

EXTENSIONS = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".gif", ".mpg", ".mpeg", ".ogv", ".flv"}
)


def path_parts(name: str) -> tuple[str, ...]:
    """Split a Unix or Windows path into its folders and its base name."""
    return tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))


def bare_name(name: str) -> str:
    """Return the base name without its video extension, which many benchmarks leave off."""
    parts = path_parts(name)
    base = PurePosixPath(parts[-1] if parts else "")
    return base.stem if base.suffix.lower() in EXTENSIONS else base.name


def count_matching_parts(left: str, right: str) -> int:
    """Count the trailing parts on which two paths agree. A missing extension agrees with any."""
    left_parts = path_parts(left)
    right_parts = path_parts(right)
    if not left_parts or not right_parts:
        return 0
    *left_folders, left_base = left_parts
    *right_folders, right_base = right_parts
    if not (
        left_base == right_base or bare_name(left) == right_base or bare_name(right) == left_base
    ):
        return 0
    count = 1
    for left_folder, right_folder in zip(left_folders[::-1], right_folders[::-1], strict=False):
        if left_folder != right_folder:
            break
        count += 1
    return count


def shortest_names(paths: Iterable[str]) -> dict[str, str]:
    """Map each path to its base name, with as many folders as it takes to make that unique."""
    parts_by_path = {path: path_parts(path) for path in paths}
    suffix_counts = Counter(
        parts[-length:]
        for parts in set(parts_by_path.values())
        for length in range(1, len(parts) + 1)
    )
    names = {}
    for path, parts in parts_by_path.items():
        length = 1
        while length < len(parts) and suffix_counts[parts[-length:]] > 1:
            length += 1
        names[path] = "/".join(parts[-length:])
    return names


def group_by_bare_name(all_videos: Iterable[Video]) -> defaultdict[str, list[Video]]:
    """Group together the videos whose names differ only in their folders or extension."""
    groups = defaultdict[str, list[Video]](list)
    for video in all_videos:
        groups[bare_name(video.name)].append(video)
    return groups


def find_videos(db: Database, names: Iterable[str]) -> list[Video]:
    """Return the videos that a user has named, without repeats.

    A name may leave off the folders and the extension, or be a pattern with `*`. One that is
    ambiguous or matches nothing raises UserError.
    """
    all_videos = videos.list_all(db)
    videos_by_name = group_by_bare_name(all_videos)
    selected: list[Video] = []
    for name in names:
        matches = _best_matches(name, videos_by_name[bare_name(name)], min_parts=1)
        if len(matches) > 1:
            choices = " or ".join(video.name for video in matches)
            raise UserError(f"{name!r} could be {choices}. Say which.")
        if not matches:
            matches = [video for video in all_videos if fnmatchcase(video.name, name)]
        if not matches:
            message = f"The project has no video named {name!r}."
            if any(name in video.name for video in all_videos):
                message += f" For those with that in their name, give '*{name}*'."
            raise UserError(message)
        selected += matches
    return list(dict.fromkeys(selected))


class VideoNames:
    """Resolves the video names in one import to the project's videos."""

    def __init__(self, db: Database, names: Iterable[str]) -> None:
        self._db = db
        self._shortest_names = shortest_names(names)
        self._resolved: dict[str, Video] = {}
        self._videos_by_name = group_by_bare_name(videos.list_all(db))

    def resolve(self, name: str) -> Video:
        """Return the video of that name. If the project lacks it, add it without a file."""
        if name not in self._resolved:
            self._resolved[name] = self._find(name) or self._add(self._shortest_names[name])
        return self._resolved[name]

    def missing_files(self) -> list[str]:
        """Return the names of the resolved videos whose files are not imported yet."""
        return sorted({video.name for video in self._resolved.values() if video.path is None})

    def _find(self, name: str) -> Video | None:
        candidates = self._videos_by_name[bare_name(name)]
        for video in candidates:
            if video.name == name:
                return video
        # If this import tells several videos apart by their folders, those must match too.
        min_parts = len(path_parts(self._shortest_names[name]))
        matches = _best_matches(name, candidates, min_parts)
        if len(matches) > 1:
            choices = " or ".join(video.name for video in matches)
            raise UserError(f"the video {name!r} could be {choices}. Give its folder too")
        return matches[0] if matches else None

    def _add(self, name: str) -> Video:
        if not bare_name(name):
            raise UserError("the video's name is empty")
        video = videos.add(self._db, name)
        self._videos_by_name[bare_name(name)].append(video)
        return video


def _best_matches(name: str, candidates: list[Video], min_parts: int) -> list[Video]:
    """Return the videos whose paths match the most trailing parts of `name`, if enough match."""
    counts = {
        video: count_matching_parts(name, video.path_at_import or video.name)
        for video in candidates
    }
    best_count = max([min_parts, *counts.values()])
    return [video for video, count in counts.items() if count == best_count]
