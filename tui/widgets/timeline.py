"""The line under the picture: the playhead, the evidence span and a model's frames."""

from cfgtui.store.dataset.events import Span
from cfgtui.tui.widgets.playback import Playback


class Timeline:
    def __init__(self, playback: Playback, shown: int, zoom: int, width: int) -> None:
        """`shown` is the frame on screen, which may be behind the playhead."""
        index, last = playback.index, str(len(playback.index) - 1)
        seconds = f"{index.time_of(shown):{len(f'{index.seconds:.2f}')}.2f}"
        modes = [f"×{playback.speed:g}"] * (playback.speed != 1)
        modes += ["loop"] * bool(playback.loop) + [f"zoom {zoom}"] * (zoom > 1)
        sign = "▶" if playback.playing else " "
        self._label = " ".join(["", sign, f"{shown:{len(last)}}/{last}", seconds, "s", *modes])
        self._playback = playback
        self._shown = shown
        self._track = max(1, width - len(self._label))

    def text(self, span: Span | None) -> str:
        at = self._cell_of(self._shown)
        cells = ["━"] * at + ["─"] * (self._track - at)
        if span:
            start, end = (self._cell_of(self._playback.index.frame_at(edge)) for edge in span)
            cells[start : end + 1] = "═" * (end + 1 - start)
            cells[start], cells[end] = "[", "]"
        for stop in self._playback.stops:
            cells[self._cell_of(stop)] = "┼"
        cells[at] = "●"
        return "".join(cells) + self._label

    def frame_at(self, cell: int) -> int | None:
        frames = self._playback.frames
        share = cell / max(1, self._track - 1)
        return frames.start + round(share * (len(frames) - 1)) if cell < self._track else None

    def _cell_of(self, frame: int) -> int:
        frames = self._playback.frames
        share = (frame - frames.start) / max(1, len(frames) - 1)
        return round(min(max(share, 0), 1) * (self._track - 1))
