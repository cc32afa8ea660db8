"""What is played and decoded: a whole file, a span of a source, or several views side by side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cfgtui.store.dataset.frame_index import FrameIndex
from cfgtui.store.dataset.sources import View
from cfgtui.store.errors import UserError
from cfgtui.store.hashing import digest

Size = tuple[int, int]
"""A width and a height, in pixels."""

_MAX_VIEWS_IN_A_ROW = 2


@dataclass(frozen=True)
class VideoFile:
    """A video on disk. Its frames are numbered from 0, wherever in the source they are."""

    path: Path
    """The source, or the first view's."""
    index: FrameIndex
    fingerprint: str = ""
    picture_names: tuple[str, ...] = ()
    """The pictures in order, if the source is a folder."""
    view: View | None = None
    """Which span of the source it is, unless it is a plain video."""
    source_index: FrameIndex | None = None
    """The index of the whole source, if it has a `view`."""
    tiles: tuple["VideoFile", ...] = ()
    """The views, if it shows several side by side. It then has the frames of the first."""

    @property
    def name(self) -> str:
        """The view's name, or else ""."""
        return self.view.name if self.view else ""

    @property
    def views(self) -> tuple["VideoFile", ...]:
        """Each of its views by itself."""
        return self.tiles or (self,)

    @property
    def is_whole_file(self) -> bool:
        """Whether another program would see just this video by opening `path`."""
        if self.tiles or self.picture_names:
            return False
        return self.source_index is None or self.source_index.times == self.index.times

    @property
    def begins_at(self) -> float:
        """The seconds after the start of the video at which this camera began."""
        return max(0.0, -self.view.start) if self.view else 0.0

    def size_within(self, max_pixels: int) -> Size:
        """Return the displayed size, shrunk in proportion to at most that many pixels."""
        scale = min(1, math.sqrt(max_pixels / (self.index.width * self.index.height)))
        return max(1, int(self.index.width * scale)), max(1, int(self.index.height * scale))

    def as_view(self, view: View) -> "VideoFile":
        """Return a span of this whole source."""
        whole = self.index
        times = whole.times[view.first_frame : view.first_frame + view.frame_count]
        # Frame 0 shows from the video's start, which may lie within it or before it.
        times = (whole.times[0] + view.start, *times[1:])
        index = replace(whole, times=times, plain=whole.plain and times == whole.times)
        return replace(
            self,
            index=replace(index, length=view.seconds),
            fingerprint=digest(view.source, view.first_frame, view.frame_count, view.start),
            view=view,
            source_index=whole,
        )

    def choose_views(self, names: Sequence[str]) -> "VideoFile":
        """Return the named views side by side, or all of them if none is named."""
        by_name = {view.name: view for view in self.views}
        for name in names:
            if name not in by_name:
                known = ", ".join(filter(None, by_name))
                remedy = f"It has {known}." if known else "It has one view, without a name."
                raise UserError(f"The video has no view {name!r}. {remedy}")
        return side_by_side([by_name[name] for name in dict.fromkeys(names)]) if names else self


def side_by_side(views: Sequence[VideoFile]) -> VideoFile:
    """Return the views in a grid of equal tiles, or the only one as it is."""
    first = views[0]
    if len(views) == 1:
        return first
    columns, rows = grid_of(len(views))
    width, height = columns * first.index.width, rows * first.index.height
    return VideoFile(
        first.path,
        replace(first.index, width=width, height=height, plain=False),
        digest([(view.name, view.fingerprint) for view in views]),
        tiles=tuple(views),
    )


def grid_of(count: int) -> tuple[int, int]:
    """Return the columns and rows in which so many views are shown."""
    columns = max(min(count, _MAX_VIEWS_IN_A_ROW), math.ceil(math.sqrt(count)))
    return columns, math.ceil(count / columns)
