"""Lists of a project's runs, videos, clips and gold items."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType

from cfgtui.store.review.gold import GoldItem
from cfgtui.tui.formatting import format_counts, one_line, plain_text
from cfgtui.tui.reports.tables import make_table

if TYPE_CHECKING:
    from cfgtui.engine.services.clips import Clip
    from cfgtui.engine.services.run_list import RunSummary
    from cfgtui.engine.services.video_list import VideoSummary


def runs_table(runs: Sequence["RunSummary"], archived: int) -> RenderableType:
    """List runs, and say how many further ones are archived."""
    rows = [
        (run.name, run.system, _source_of(run), run.judge or "", format_counts(run.results))
        for run in runs
    ]
    table = make_table(["run", "system", "from", "judge", "results"], rows, label_columns=5)
    return _with_archived_note(table if runs else plain_text("There are none."), archived)


def run_text(run: "RunSummary") -> RenderableType:
    """Show a run, with a row for each setting that has a value."""
    results = "archived" if run.archived else format_counts(run.results)
    rows = [("system", run.system), ("origin", run.origin.value), ("judge", run.judge or "none")]
    rows += [("results", results), *_flatten(run.settings)]
    return make_table(["run", run.name], rows, label_columns=2)


def videos_table(videos: Sequence["VideoSummary"], archived: int) -> RenderableType:
    """List videos, and say how many further ones are archived."""
    rows = [
        (
            one_line(video.name),
            one_line(", ".join(video.views)),
            one_line(
                ", ".join(f"{tag}={value}".removesuffix("=") for tag, value in video.tags.items())
            ),
            "no file" if video.seconds is None else f"{video.seconds:,.1f}",
            video.questions,
        )
        for video in videos
    ]
    table = make_table(["video", "views", "tags", "seconds", "questions"], rows, label_columns=3)
    return _with_archived_note(table if videos else plain_text("There are none."), archived)


def clips_table(clips: Sequence["Clip"]) -> RenderableType:
    """List clips with their places in their recordings."""
    if not clips:
        return "There are no clips. `cfgtui clips cut` opens a recording to cut some."
    rows = [
        (
            one_line(clip.name),
            one_line(clip.recording),
            f"{clip.start:.3f}",
            f"{clip.end:.3f}",
            clip.frames,
        )
        for clip in clips
    ]
    return make_table(["clip", "recording", "start", "end", "frames"], rows, label_columns=2)


def gold_table(items: Sequence[GoldItem]) -> RenderableType:
    """List gold items. One that many people miss may itself be faulty."""
    if not items:
        return "There are no gold items. `cfgtui gold add` marks some."
    rows = [
        (
            one_line(item.key),
            item.marked_by,
            "yes" if item.usable else "no, it has changed or is not verified",
            item.answers,
            item.missed,
        )
        for item in items
    ]
    return make_table(["key", "marked by", "served", "answers", "missed"], rows, label_columns=3)


def _source_of(run: "RunSummary") -> str:
    settings = dict(_flatten(run.settings))
    return settings.get("model.id") or settings.get("file") or run.origin.value


def _flatten(settings: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        elif value is not None:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield prefix + name, text


def _with_archived_note(table: RenderableType, archived: int) -> RenderableType:
    if not archived:
        return table
    return Group(table, plain_text(f"Archived: {archived:,}. --archived lists them.", "dim"))
