"""What the app tells an external viewer, and what a viewer may ask of the app."""

from dataclasses import dataclass
from typing import Protocol

from cfgtui.engine.video.video_file import VideoFile


@dataclass(frozen=True)
class Position:
    """The state of the app's player, which a viewer mirrors."""

    video: VideoFile
    frame: int
    playing: bool
    speed: float
    frames: range
    """The frames that the question's clip range allows."""


@dataclass(frozen=True)
class SeekRequest:
    """A request for the app to move to a frame, because a person has moved there in a viewer."""

    video: VideoFile
    frame: int
    playing: bool = False


class Viewer(Protocol):
    """Another program that shows the app's video."""

    def follow(self, position: Position | None) -> None:
        """Mirror this position, without blocking. None means that the app shows no video."""

    def close(self) -> None:
        """Stop the viewer and free its resources."""
