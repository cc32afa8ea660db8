"""Describe what an import of videos did."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

from cfgtui.engine.formats.imports.clips import ClipImport
from cfgtui.engine.video.library import CUT_OFF_TAG, VideoImport
from cfgtui.engine.video.pictures import is_numbered_picture
from cfgtui.tui.formatting import format_counts, join_names
from cfgtui.tui.reports.imports import DRY_RUN_FOOTER, DRY_RUN_PREFIX, columns_summary


def video_import_summary(report: VideoImport) -> str:
    """Count the files by what became of them, and say which were skipped."""
    counts = {
        "added": report.added,
        "unchanged": report.unchanged,
        "moved": report.moved,
        "replaced": report.replaced,
        "unreadable": len(report.unreadable),
        "skipped": len(report.skipped),
    }
    summary = f"Videos: {format_counts(counts)}."
    if report.skipped:
        summary += (
            f"\nSkipped as other files, hidden files or linked folders: "
            f"{_describe_skipped(report.skipped)}. To add one, give its own path."
        )
        if any(is_numbered_picture(PurePath(path).name) for path in report.skipped):
            summary += " --fps makes a video of a folder of numbered pictures."
    if report.change:
        summary += f"\n`cfgtui undo {report.change}` takes this import back."
    return summary


def video_import_warnings(report: VideoImport) -> list[str]:
    """Return a sentence for each file that ends early, is in doubt or could not be read."""
    cut_off = [
        f"{path} ends early. It is added with the frames it has, and tagged {CUT_OFF_TAG}."
        for path in report.cut_off
    ]
    return cut_off + report.warnings + report.unreadable


def clips_summary(report: ClipImport, *, dry_run: bool) -> Iterator[str]:
    """Yield the lines that report an import of clips."""
    counts = {"added": report.added, "adjusted": report.adjusted, "unchanged": report.unchanged}
    captions = f" New captions: {report.captions:,}." if report.captions else ""
    yield f"{DRY_RUN_PREFIX if dry_run else ''}Clips: {format_counts(counts)}.{captions}"
    yield columns_summary(report)
    if report.kept:
        yield f"These keep the caption that people left them: {join_names(report.kept)}."
    if dry_run:
        yield DRY_RUN_FOOTER


def _describe_skipped(paths: list[str]) -> str:
    """Name one file for each extension, so that thousands of pictures do not hide a video."""
    counts: Counter[str] = Counter()
    first_names: dict[str, str] = {}
    for path in map(PurePath, paths):
        extension = path.suffix.lower()
        counts[extension] += 1
        first_names.setdefault(extension, path.name)
    groups = [
        name if counts[extension] == 1 else f"{name} and {counts[extension] - 1:,} like it"
        for extension, name in first_names.items()
    ]
    return join_names(groups, limit=10)
