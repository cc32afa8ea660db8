"""Match the names that files give to videos against the project's videos."""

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


def parts_of(name: str) -> tuple[str, ...]:
    return tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))


def bare_name(name: str) -> str:
    """The base name without a video extension, which many benchmarks leave off."""
    base = PurePosixPath("".join(parts_of(name)[-1:]))
    return base.stem if base.suffix.lower() in EXTENSIONS else base.name


def likeness(name: str, other: str) -> int:
    """How many trailing parts of two paths agree. A missing extension agrees with any."""
    mine, theirs = parts_of(name), parts_of(other)
    if not (mine and theirs) or not (
        mine[-1] == theirs[-1] or bare_name(name) == theirs[-1] or bare_name(other) == mine[-1]
    ):
        return 0
    folders = zip(mine[-2::-1], theirs[-2::-1], strict=False)
    return 1 + next(
        (n for n, (a, b) in enumerate(folders) if a != b), min(len(mine), len(theirs)) - 1
    )


def shortest_names(paths: Iterable[str]) -> dict[str, str]:
    """Each path's base name, with as many folders as it takes to tell it from the others."""
    parts = {path: parts_of(path) for path in paths}
    tails = Counter(each[-n:] for each in set(parts.values()) for n in range(1, len(each) + 1))
    return {
        path: "/".join(
            next((each[-n:] for n in range(1, len(each)) if tails[each[-n:]] == 1), each)
        )
        for path, each in parts.items()
    }


def by_bare_name(known: Iterable[Video]) -> defaultdict[str, list[Video]]:
    namesakes = defaultdict[str, list[Video]](list)
    for video in known:
        namesakes[bare_name(video.name)].append(video)
    return namesakes


def find_videos(db: Database, names: Iterable[str]) -> list[Video]:
    """Each name is a video's, with or without its folders and extension, or a pattern with `*`."""
    known = videos.list_all(db)
    found: dict[Video, None] = {}
    by_base = by_bare_name(known)
    for name in names:
        scores = {v: likeness(name, v.found_at or v.name) for v in by_base[bare_name(name)]}
        fits = [video for video, score in scores.items() if score == max(1, *scores.values())]
        if len(fits) > 1:
            raise UserError(f"{name!r} could be {' or '.join(v.name for v in fits)}. Say which.")
        fits = fits or [video for video in known if fnmatchcase(video.name, name)]
        if not fits:
            inside = any(name in video.name for video in known)
            hint = f" For those with that in their name, give '*{name}*'." * inside
            raise UserError(f"The project has no video named {name!r}.{hint}")
        found |= dict.fromkeys(fits)
    return list(found)


class VideoNames:
    """Resolves the names in one import. A video that the project lacks is added by name."""

    def __init__(self, db: Database, names: Iterable[str]) -> None:
        self._db = db
        self._short = shortest_names(names)
        self._resolved: dict[str, Video] = {}
        self._known = by_bare_name(videos.list_all(db))

    def resolve(self, name: str) -> Video:
        if name not in self._resolved:
            self._resolved[name] = self._find(name) or self._add(self._short[name])
        return self._resolved[name]

    def missing(self) -> list[str]:
        """The resolved videos whose files are not imported yet."""
        return sorted({video.name for video in self._resolved.values() if video.path is None})

    def _find(self, name: str) -> Video | None:
        candidates = self._known[bare_name(name)]
        if exact := [video for video in candidates if video.name == name]:
            return exact[0]
        scores = {video: likeness(name, video.found_at or video.name) for video in candidates}
        # Where this import names several videos alike, the folders must agree too.
        best = max([len(parts_of(self._short[name])), *scores.values()])
        found = [video for video, score in scores.items() if score == best]
        if len(found) > 1:
            choices = " or ".join(video.name for video in found)
            raise UserError(f"the video {name!r} could be {choices}. Give its folder too")
        return found[0] if found else None

    def _add(self, name: str) -> Video:
        if not bare_name(name):
            raise UserError("the video's name is empty")
        video = videos.add(self._db, name)
        self._known[bare_name(name)].append(video)
        return video
