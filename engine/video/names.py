"""Compare the names and paths of videos, and find the videos that a command names."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Generic, TypeVar

from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import videos
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError

T = TypeVar("T", bound=Hashable)

_MAX_CHOICES_LISTED = 5

EXTENSIONS = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".gif", ".mpg", ".mpeg", ".ogv", ".flv"}
    | {".mts", ".m2ts", ".m2t", ".ts", ".wmv", ".asf", ".3gp", ".3g2", ".mxf", ".vob", ".dv"}
    | {".f4v", ".qt", ".divx", ".m2v", ".mpe", ".ogm", ".rm", ".rmvb", ".y4m"}
)


def composed(text: str) -> str:
    """Return a text with its accents composed. macOS stores "é" as "e" and an accent."""
    return unicodedata.normalize("NFC", text)


@lru_cache(4096)
def path_parts(name: str) -> tuple[str, ...]:
    """Split a Unix or Windows path into its folders and its base name, with composed accents."""
    parts = composed(name).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", "."))


def bare_name(name: str) -> str:
    """Return the base name without its video extension, which many benchmarks leave off."""
    parts = path_parts(name)
    base = parts[-1] if parts else ""
    stem, _, extension = base.rpartition(".")
    return stem if stem and f".{extension.lower()}" in EXTENSIONS else base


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


def paths_agree(left: str, right: str) -> bool:
    """Return whether one path ends with the whole of the other."""
    shorter_length = min(len(path_parts(left)), len(path_parts(right)))
    return count_matching_parts(left, right) == shorter_length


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


class PathIndex(Generic[T]):
    """Finds values by how their paths end, in a time that does not grow with their number."""

    def __init__(self, entries: Iterable[tuple[str, T]] = ()) -> None:
        self._by_ending = defaultdict[tuple[str, ...], list[tuple[str, T]]](list)
        for path, value in entries:
            self.add(path, value)

    def add(self, path: str, value: T) -> None:
        """File a value under a path. One value may have several paths."""
        parts = (*path_parts(path)[:-1], bare_name(path))
        for start in range(len(parts)):
            self._by_ending[parts[start:]].append((path, value))

    def best_matches(self, name: str, min_parts: int = 1) -> list[T]:
        """Return the values whose paths match the most trailing parts of `name`, if enough do."""
        parts = (*path_parts(name)[:-1], bare_name(name))
        for start in range(len(parts) - min_parts + 1):
            entries = self._by_ending.get(parts[start:], ())
            # The index leaves extensions off, and "a.mp4" is not "a.avi".
            matches = [value for path, value in entries if count_matching_parts(name, path)]
            if matches:
                return list(dict.fromkeys(matches))
        return []


def list_choices(names: list[str]) -> str:
    """Join the first few of the names that an ambiguous one could mean."""
    listed = " or ".join(names[:_MAX_CHOICES_LISTED])
    others = len(names) - _MAX_CHOICES_LISTED
    return f"{listed} or {others:,} more" if others > 0 else listed


def find_videos(db: Database, names: Iterable[str], *, with_archived: bool = False) -> list[Video]:
    """Return the videos that a user has named, without repeats.

    A name may leave off the folders and the extension, or be a pattern with `*`. One that is
    ambiguous or matches nothing raises UserError.
    """
    all_videos = videos.list_all(db, with_archived=with_archived)
    index = PathIndex((video.path_at_import or video.name, video) for video in all_videos)
    selected: list[Video] = []
    for name in map(composed, names):
        matches = index.best_matches(name)
        # A clip has the name that it was given, which need not be the shortest unique one.
        clips = [video for video in matches if video.recording_id and composed(video.name) == name]
        matches = clips or matches
        if len(matches) > 1:
            choices = list_choices([video.name for video in matches])
            raise UserError(f"{name!r} could be {choices}. Say which.")
        if not matches:
            matches = [video for video in all_videos if fnmatchcase(composed(video.name), name)]
        if not matches:
            message = f"The project has no video named {name!r}."
            if any(name in video.name for video in all_videos):
                message += f" For those with that in their name, give '*{name}*'."
            raise UserError(message)
        selected += matches
    return list(dict.fromkeys(selected))


def find_video(db: Database, name: str) -> Video:
    """Return the one video that a user has named."""
    matches = find_videos(db, [name])
    if len(matches) > 1:
        raise UserError(f"{name!r} matches {len(matches)} videos. Name one.")
    return matches[0]
