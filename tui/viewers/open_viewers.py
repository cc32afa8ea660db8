"""Keep track of the external viewers that are open."""

from collections.abc import Callable

from cfgtui.tui.viewers.position import Position, SeekRequest, Viewer


class OpenViewers:
    """The open viewers, by name. They outlast a screen, and follow whichever player is showing."""

    def __init__(self) -> None:
        self.on_seek_request: Callable[[SeekRequest], None] = lambda request: None
        """Set by the screen that is showing. It is called from a viewer's thread."""
        self._viewers: dict[str, Viewer] = {}
        self._position: Position | None = None

    def add(self, name: str, viewer: Viewer) -> None:
        """Register a viewer, and bring it to the current position."""
        self._viewers[name] = viewer
        viewer.follow(self._position)

    def get(self, name: str) -> Viewer | None:
        """Return the viewer of that name, if it is open."""
        return self._viewers.get(name)

    def remove(self, name: str) -> Viewer | None:
        """Unregister and return the viewer of that name, if any, without closing it."""
        return self._viewers.pop(name, None)

    def request_seek(self, request: SeekRequest) -> None:
        """Pass a viewer's request to whichever screen is listening now."""
        self.on_seek_request(request)

    def follow(self, position: Position | None) -> None:
        """Send the player's position to every viewer, if it has changed."""
        if position != self._position:
            self._position = position
            for viewer in self._viewers.values():
                viewer.follow(position)

    def close(self) -> None:
        """Close every viewer."""
        while self._viewers:
            _name, viewer = self._viewers.popitem()
            viewer.close()
