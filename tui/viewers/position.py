"""What the app tells a viewer, and what a viewer may ask of the app."""

from dataclasses import dataclass
from typing import Protocol

from cfgtui.engine.video.reader import VideoFile


@dataclass(frozen=True)
class Position:
    video: VideoFile
    frame: int
    playing: bool
    speed: float
    frames: range
    """Those that the question's clip range allows."""


@dataclass(frozen=True)
class SeekRequest:
    """A person has moved in a viewer."""

    video: VideoFile
    frame: int
    playing: bool = False


class Viewer(Protocol):
    def follow(self, position: Position | None) -> None:
        """Returns at once."""

    def close(self) -> None: ...
