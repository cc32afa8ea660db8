"""The line under the picture: the playhead, the evidence span and the frames that a model saw."""

from cfgtui.store.dataset.events import Span
from cfgtui.tui.formatting import escape_control_characters, one_line
from cfgtui.tui.widgets.playback import Playback

_MAX_VIEW_LENGTH = 12


class Timeline:
    """A track and a label, such as `━━●──[══]── ▶  12/149 0.48 s`, laid out for one width."""

    def __init__(
        self, playback: Playback, shown_frame: int, zoom: int, width: int, view: str = ""
    ) -> None:
        self._playback = playback
        self._shown_frame = shown_frame
        self._label = _format_label(playback, shown_frame, zoom)
        if view:
            self._label += f" {escape_control_characters(one_line(view))[-_MAX_VIEW_LENGTH:]}"
        self._track_width = max(1, width - len(self._label))

    def text(self, span: Span | None) -> str:
        """Return the line, with the evidence span marked if there is one."""
        playhead = self._column_of(self._shown_frame)
        track = ["━"] * playhead + ["─"] * (self._track_width - playhead)
        if span:
            start, end = (self._column_of(self._playback.index.frame_at(time)) for time in span)
            track[start : end + 1] = "═" * (end + 1 - start)
            track[start] = "["
            track[end] = "]"
        for frame in self._playback.filmstrip:
            track[self._column_of(frame)] = "┼"
        track[playhead] = "●"
        return "".join(track) + self._label

    def frame_at(self, column: int) -> int | None:
        """Return the frame at a column of the track, or None if the column is in the label."""
        if column >= self._track_width:
            return None
        frames = self._playback.frames
        fraction = column / max(1, self._track_width - 1)
        return frames.start + round(fraction * (len(frames) - 1))

    def _column_of(self, frame: int) -> int:
        frames = self._playback.frames
        fraction = (frame - frames.start) / max(1, len(frames) - 1)
        return round(min(max(fraction, 0), 1) * (self._track_width - 1))


def _format_label(playback: Playback, frame: int, zoom: int) -> str:
    index = playback.index
    last_frame = len(index) - 1
    # The numbers are padded to their greatest width, so that the track keeps its length.
    frame_width = len(str(last_frame))
    time_width = len(f"{index.seconds:.2f}")
    symbol = "▶" if playback.playing else " "
    label = f" {symbol} {frame:{frame_width}}/{last_frame} {index.time_of(frame):{time_width}.2f} s"
    if playback.speed != 1:
        label += f" ×{playback.speed:g}"
    if playback.loop:
        label += " loop"
    if zoom > 1:
        label += f" zoom {zoom}"
    return label
