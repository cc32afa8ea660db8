"""A disk cache of the player's frames, shared by a project's users and limited in size."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from cfgtui.store import permissions
from cfgtui.store.folder.project import CACHE_FOLDER, Project

_FRAMES_PER_FOLDER = 64  # Frames are evicted a folder at a time.
_HEADROOM = 0.1  # Each eviction frees this fraction of the limit for new frames.
# Raise this when a file comes to be shown differently. Earlier frames then wait to be evicted.
_VERSION = 2
_JPEG_END_MARKER = b"\xff\xd9"


class FrameCache:
    """A least-recently-used cache of JPEG frames, keyed by video fingerprint and frame number.

    It never raises: a frame that cannot be read or written is simply decoded again.
    """

    def __init__(self, folder: Path, max_bytes: float) -> None:
        self._folder = folder
        self._max_bytes = max_bytes
        self._bytes_until_eviction = 0.0

    @classmethod
    def for_project(cls, project: Project) -> "FrameCache":
        """Return the cache in the project's folder, limited by its `cache_mb` setting."""
        return cls(project.folder / CACHE_FOLDER / "frames", project.settings.cache_mb * 1e6)

    def get(self, fingerprint: str, number: int) -> bytes | None:
        """Return a frame's JPEG, or None if it is missing or truncated."""
        path = self._path(fingerprint, number)
        try:
            jpeg = path.read_bytes()
        except OSError:
            return None
        if not jpeg.endswith(_JPEG_END_MARKER):
            return None
        with suppress(OSError):
            os.utime(path.parent)  # The folder's modification time records its last use.
        return jpeg

    def put(self, fingerprint: str, number: int, jpeg: bytes) -> None:
        """Store a frame's JPEG, first evicting old frames if space has run out."""
        if len(jpeg) > self._max_bytes * _HEADROOM:
            return
        path = self._path(fingerprint, number)
        temporary = path.with_suffix(f".{secrets.token_hex(4)}")
        with suppress(OSError):
            if self._bytes_until_eviction < len(jpeg):
                self._evict()
            self._bytes_until_eviction -= len(jpeg)
            permissions.make_folder(path.parent)
            temporary.write_bytes(jpeg)
            permissions.inherit_group_access(temporary)
            temporary.replace(path)

    def _path(self, fingerprint: str, number: int) -> Path:
        folder_name = f"v{_VERSION}-{fingerprint}-{number // _FRAMES_PER_FOLDER}"
        return self._folder / folder_name / f"{number}.jpg"

    def _evict(self) -> None:
        """Delete the least recently used folders until the headroom is free."""
        self._bytes_until_eviction = self._max_bytes * _HEADROOM
        folders = []
        for folder in self._folder.glob("*"):
            with suppress(OSError), os.scandir(folder) as files:
                size = sum(file.stat().st_size for file in files)
                folders.append((folder.stat().st_mtime, size, folder))
        total_bytes = self._bytes_until_eviction
        for _last_used, size, folder in sorted(folders, reverse=True):
            total_bytes += size
            if total_bytes > self._max_bytes:
                shutil.rmtree(folder, ignore_errors=True)
