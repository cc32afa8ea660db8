"""Find the video files among the paths given to an import, and account for all other files."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cfgtui.engine.video.names import EXTENSIONS
from cfgtui.engine.video.pictures import is_numbered_picture
from cfgtui.store.errors import UserError


@dataclass
class FoundFiles:
    """What a search of files and folders found."""

    videos: list[Path] = field(default_factory=list)
    """Absolute paths, without repeats."""
    picture_folders: list[Path] = field(default_factory=list)
    """The folders of numbered pictures, if those were asked for."""
    skipped: list[str] = field(default_factory=list)
    """Files in the folders that are hidden or lack a video's extension, and links to folders."""
    problems: list[str] = field(default_factory=list)
    """An error message for each video or folder that cannot be used."""


def find_video_files(paths: Sequence[Path], *, with_pictures: bool = False) -> FoundFiles:
    """Expand folders into their video files. A file that is named itself may have any extension."""
    if missing := [path for path in paths if not os.path.lexists(path)]:
        raise UserError("\n".join(f"{_printable(path)} does not exist." for path in missing))
    found = FoundFiles()
    candidates: list[Path] = []
    others: list[Path] = []
    for path in paths:
        if path.is_dir():
            videos, other_files, problems = _search_folder(path)
            candidates += videos
            others += other_files
            found.problems += problems
        else:
            candidates.append(path)
    numbered = [path for path in others if is_numbered_picture(path.name)]
    counts = Counter(path.parent for path in numbered)
    # Beside videos, numbered pictures are taken for their thumbnails.
    folders = sorted(
        {folder for folder in counts if counts[folder] > 1} - {path.parent for path in candidates}
    )
    if with_pictures:
        found.picture_folders = list(dict.fromkeys(folder.resolve() for folder in folders))
        used = set(folders)
        pictures = {path for path in numbered if path.parent in used}
        others = [path for path in others if path not in pictures]
    elif folders and not candidates:
        raise UserError(
            f"{_printable(folders[0])} holds numbered pictures. To add it as a video, give their "
            "rate, as in --fps 30."
        )
    if paths and not (candidates or found.picture_folders or found.problems):
        raise UserError(
            f"{_printable(paths[0])} holds no video files ({' '.join(sorted(EXTENSIONS))}). "
            "To add a file with another extension, or a linked folder, give its own path."
        )

    files = dict.fromkeys(absolute_path(path) for path in candidates)
    for file in files:
        if problem := _find_problem(file):
            found.problems.append(f"{_printable(file)} {problem}")
        else:
            found.videos.append(file)
    # A linked folder is not skipped if it was searched under its own name, or was named itself.
    searched = [path.resolve() for path in paths if path.is_dir()]
    for path in dict.fromkeys(absolute_path(path) for path in others):
        was_searched = os.path.isdir(path) and any(map(path.resolve().is_relative_to, searched))  # noqa: PTH112
        if path not in files and not was_searched:
            found.skipped.append(_printable(path))
    return found


def absolute_path(path: Path) -> Path:
    """Resolve only the folder: in a model hub's cache, the file links to a nameless blob."""
    return path.parent.resolve() / path.name


def _search_folder(folder: Path) -> tuple[list[Path], list[Path], list[str]]:
    """Return the videos below a folder, its other files, and the errors of unreadable folders."""
    videos = []
    others = []
    errors: list[OSError] = []
    for parent, folder_names, file_names in os.walk(folder, onerror=errors.append):
        others += [Path(parent, name) for name in folder_names if Path(parent, name).is_symlink()]
        for name in file_names:
            path = Path(parent, name)
            if path.suffix.lower() in EXTENSIONS and not name.startswith("."):
                videos.append(path)
            else:
                others.append(path)
    problems = [f"{_printable(error.filename)}: {error.strerror}." for error in errors]
    return sorted(videos), sorted(others), problems


def _find_problem(file: Path) -> str | None:
    """Return why a file cannot be imported, where that is clear without opening it."""
    if _printable(file) != str(file):
        return "has a name that is not UTF-8. Rename it, and import it again."
    # Path.exists would raise in a folder that this user may not enter.
    if os.path.islink(file) and not os.path.exists(file):  # noqa: PTH110, PTH114
        return "is a link to a file that is missing."
    if os.path.exists(file) and not file.is_file():  # noqa: PTH110
        return "is not a regular file."  # Opening a named pipe would wait for ever.
    return None


def _printable(path: Path | str) -> str:
    """Return the path as text, with an escape for each byte that is not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")
