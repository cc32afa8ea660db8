"""The player's frames on disk, shared by a project's users and kept within a size."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from cfgtui.store import permissions
from cfgtui.store.folder.project import CACHE_FOLDER, Project

_STRETCH = 64  # frames in a folder, which is what is evicted
_SLACK = 0.1  # of the limit: how much is written between two trims
_JPEG_END = b"\xff\xd9"


class FrameCache:
    """It never fails. A frame that cannot be read or written is decoded again."""

    def __init__(self, folder: Path, limit: float) -> None:
        self._folder = folder
        self._limit = limit
        self._room = 0.0
        """The bytes that may be written before the next trim."""

    @classmethod
    def for_project(cls, project: Project) -> "FrameCache":
        return cls(project.folder / CACHE_FOLDER / "frames", project.settings.cache_mb * 1e6)

    def get(self, fingerprint: str, number: int) -> bytes | None:
        path = self._path(fingerprint, number)
        with suppress(OSError):
            if (jpeg := path.read_bytes()).endswith(_JPEG_END):
                with suppress(OSError):
                    os.utime(path.parent)
                return jpeg
        return None

    def put(self, fingerprint: str, number: int, jpeg: bytes) -> None:
        if len(jpeg) > self._limit * _SLACK:
            return
        path = self._path(fingerprint, number)
        partial = path.with_suffix(f".{secrets.token_hex(4)}")
        with suppress(OSError):
            if self._room < len(jpeg):
                self._trim()
            self._room -= len(jpeg)
            permissions.make_folder(path.parent)
            partial.write_bytes(jpeg)
            permissions.inherit_group_access(partial)
            partial.replace(path)

    def _path(self, fingerprint: str, number: int) -> Path:
        return self._folder / f"{fingerprint}-{number // _STRETCH}" / f"{number}.jpg"

    def _trim(self) -> None:
        """Evict what was used longest ago, until there is room for the next stretch of writing."""
        self._room, stretches = self._limit * _SLACK, []
        for folder in self._folder.glob("*"):
            with suppress(OSError), os.scandir(folder) as files:
                size = sum(file.stat().st_size for file in files)
                stretches.append((folder.stat().st_mtime, size, folder))
        kept = self._room
        for _, size, folder in sorted(stretches, reverse=True):
            if (kept := kept + size) > self._limit:
                shutil.rmtree(folder, ignore_errors=True)
