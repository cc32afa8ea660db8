"""The viewers that are open. They outlast a screen, and follow whichever player is on show."""

from collections.abc import Callable

from cfgtui.tui.viewers.position import Position, SeekRequest, Viewer


class OpenViewers:
    def __init__(self) -> None:
        self.viewers: dict[str, Viewer] = {}
        self.on_request: Callable[[SeekRequest], None] = lambda request: None
        self._position: Position | None = None

    def add(self, name: str, viewer: Viewer) -> None:
        self.viewers[name] = viewer
        viewer.follow(self._position)

    def follow(self, position: Position | None) -> None:
        if position != self._position:
            self._position = position
            for viewer in self.viewers.values():
                viewer.follow(position)

    def close(self) -> None:
        while self.viewers:
            self.viewers.popitem()[1].close()
