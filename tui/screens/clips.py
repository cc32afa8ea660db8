"""Cut clips: mark in and out on a recording's timeline, name the clip, and go on."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from rich.console import Group
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from cfgtui.engine.annotation.effects import ChangeReport
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.services import clips
from cfgtui.engine.services.changes import UndoRequest, undo
from cfgtui.engine.services.clips import Clip
from cfgtui.engine.services.video_list import archive_videos
from cfgtui.engine.video.names import bare_name
from cfgtui.store.dataset.videos import Video
from cfgtui.store.errors import UserError
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.formatting import one_line, plain_text, pluralize
from cfgtui.tui.keys import bind, key_label
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.video import VideoScreen
from cfgtui.tui.widgets.panel import Panel

_CLIPS_ABOVE_THE_SELECTED = 12


class ClipsScreen(VideoScreen):
    """A recording beside the list of its clips."""

    DESCRIPTION = (
        "Mark a clip's first and last frames, and name it. The next one then starts where it "
        "ended. To adjust a clip, select it, move its marks, and apply them."
    )
    DEFAULT_CSS = "ClipsScreen Player { width: 1fr; } ClipsScreen Panel { width: 40; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("clips.mark_in", "mark(True)", "in"),
        bind("clips.mark_out", "mark(False)", "out"),
        bind("clips.add", "add", "name it"),
        bind("clips.adjust", "adjust", "adjust"),
        bind("clips.archive", "archive", "archive"),
        bind("clips.next_recording", "move_recording(1)"),
        bind("clips.previous_recording", "move_recording(-1)"),
        bind("work.next", "select(1)", "select"),
        bind("work.previous", "select(-1)"),
        bind("work.undo", "undo", "undo"),
    ]

    def __init__(
        self, app_context: AppContext, recordings: Sequence[Video], first: int = 0
    ) -> None:
        super().__init__(app_context)
        self._recordings = recordings
        self._number = first
        self._clips: Sequence[Clip] = ()
        self._selected: str | None = None
        self._marks: tuple[float, float] | None = None
        """When the first frame starts and the last one ends, which holds for every view."""
        self._changes: list[int] = []
        self._list = Panel("clips", "Clips")

    @property
    def _recording(self) -> Video:
        return self._recordings[self._number]

    def compose_body(self) -> ComposeResult:
        """Put the list to the right of the player."""
        yield Horizontal(self.player, self._list)

    async def start(self) -> None:
        """Show the recording."""
        position = f"recording {self._number + 1}/{len(self._recordings)}"
        self.title_bar.set(name=self._recording.name, position=position)
        self._selected = None
        self._set_marks(None)
        await self.show_video(self._recording)
        await self.reload()

    async def reload(self) -> None:
        """Read the recording's clips again, as others may be cutting it too."""
        context = self.app_context
        self._clips = await context.run_action(clips.list_clips, context.project, self._recording)
        self._show_list()

    def action_mark(self, is_start: bool) -> None:
        """Make the frame on screen the clip's first, or else its last."""
        self.player.pause()
        playback = self.player.presenter.playback
        index, frame = playback.index, playback.playhead
        start, end = self._marks or (0, index.seconds)
        if is_start:
            start = index.time_of(frame)
            end = end if end > start else index.seconds
        else:
            end = index.end_of(frame)
            start = start if start < end else 0
        self._set_marks((start, end))
        self.message.show_message(f"Marked {start:.2f} to {end:.2f} s.")

    async def action_add(self) -> None:
        """Ask for a name, and cut the marked frames."""
        start, end = self._require_marks()
        project, recording = self.app_context.project, self._recording

        async def submit(values: Fields) -> str:
            name = values["name"].strip()
            cut = partial(clips.add_clip, project, recording.name, name, start, end)
            index = self.player.presenter.playback.index
            message = await self._change(cut, f"Cut {name}.")
            self._selected = None
            self._set_marks((end, index.seconds) if end < index.seconds else None)
            self.player.seek(index.frame_at(end))
            return message

        context = self.app_context
        name = await context.run_action(clips.next_clip_name, project, bare_name(recording.name))
        field = Field("name", f"The name of the clip from {start:.2f} to {end:.2f} s")
        await FormScreen(self, "New clip", [field], {"name": name}, submit).open()

    async def action_adjust(self) -> None:
        """Give the selected clip the marked frames."""
        name = self._require_selected()
        adjust = partial(clips.adjust_clip, self.app_context.project, name, *self._require_marks())
        self.message.show_message(await self._change(adjust, f"Adjusted {name}."))

    async def action_archive(self) -> None:
        """Archive the selected clip, with its items."""
        name = self._require_selected()
        archive = partial(archive_videos, self.app_context.project, [name])
        self.message.show_message(await self._change(archive, f"Archived {name}."))

    async def action_undo(self) -> None:
        """Take back the latest change that was made here."""
        if not self._changes:
            raise UserError("There is nothing to undo.")
        request = UndoRequest(change=self._changes.pop())
        report = await self.app_context.run_action(undo, self.app_context.project, request)
        await self.reload()
        reasons = [f"{name} stays: {reason}." for name, reason in report.left_alone.items()]
        self.message.show_message(" ".join(reasons) or "Undone.")

    def action_select(self, step: int) -> None:
        """Select the next (1) or previous (-1) clip, and take over its marks."""
        names = [clip.name for clip in self._clips]
        if not names:
            raise UserError("This recording has no clip yet.")
        number = names.index(self._selected) + step if self._selected in names else min(step, 0)
        clip = self._clips[number % len(names)]
        self._selected = clip.name
        self._set_marks((clip.start, clip.end))
        self.player.seek(self.player.presenter.playback.index.frame_at(clip.start))
        self._show_list()

    async def action_move_recording(self, step: int) -> None:
        """Go to the next (1) or previous (-1) recording."""
        self._number = (self._number + step) % len(self._recordings)
        await self.start()

    async def _change(self, make: Callable[[], ChangeReport], done: str) -> str:
        report = await self.app_context.run_action(make)
        if report.change is None:
            return "Nothing changed."
        self._changes.append(report.change)
        await self.reload()
        stale = (
            [f"Now stale: {pluralize(report.stale_results, 'result')}."]
            if report.stale_results
            else []
        )
        return " ".join([done, *stale, *report.warnings])

    def _set_marks(self, marks: tuple[float, float] | None) -> None:
        self._marks = marks
        # The player's span ends within its last frame, and not after it.
        self.player.set_span(marks and (marks[0], marks[1] - 1e-4))

    def _require_marks(self) -> tuple[float, float]:
        if self._marks is None:
            keys = f"{key_label('clips.mark_in')} and {key_label('clips.mark_out')}"
            raise UserError(f"First mark the clip's first and last frames, with {keys}.")
        return self._marks

    def _require_selected(self) -> str:
        if self._selected is None or all(clip.name != self._selected for clip in self._clips):
            raise UserError(f"First select a clip, with {key_label('work.next')}.")
        return self._selected

    def _show_list(self) -> None:
        names = [clip.name for clip in self._clips]
        focus = names.index(self._selected) if self._selected in names else len(names)
        lines = [
            plain_text(
                f"{clip.start:7.2f} {clip.end:7.2f} {one_line(clip.name)}",
                "reverse" if clip.name == self._selected else "",
            )
            for clip in self._clips[max(0, focus - _CLIPS_ABOVE_THE_SELECTED) :]
        ]
        body = Group(*lines) if lines else plain_text("None yet.", "dim")
        self._list.show(body, f"Clips · {len(names)}")
