"""Describe what an import of questions or captions did."""

from collections.abc import Iterator

from cfgtui.engine.formats.imports.merging import ItemImport
from cfgtui.store.dataset.staged_questions import NewQuestion
from cfgtui.tui.formatting import format_counts, join_names, pluralize
from cfgtui.tui.reports.imports import (
    DRY_RUN_FOOTER,
    DRY_RUN_PREFIX,
    columns_summary,
    shorten_preview,
)


def items_summary(noun: str, report: ItemImport, *, dry_run: bool) -> Iterator[str]:
    """Yield the lines that report an import of questions or captions, as `noun` calls them."""
    prefix = DRY_RUN_PREFIX if dry_run else ""
    counts = {
        "added": report.added,
        "updated": report.updated,
        "unchanged": report.unchanged,
        "kept": len(report.kept),
    }
    yield f"{prefix}{noun}: {format_counts(counts)}."
    if report.gained_verification:
        yield f"{pluralize(report.gained_verification, 'item')} gained verification."
    if report.lost_verification:
        yield f"{pluralize(report.lost_verification, 'item')} lost verification."
    yield columns_summary(report)
    if report.kept:
        names = join_names(report.kept)
        yield f"These differ from the file, and stay as people left them: {names}."
    if report.unmatched:
        keys = join_names(report.unmatched)
        yield f"Skipped, as they lack their question or their answer: {keys}."
    if report.missing_videos:
        yield f"Videos to add with `cfgtui import videos`: {join_names(report.missing_videos)}."
    if dry_run:
        for row in report.first:
            yield from _preview_question(row)
        yield DRY_RUN_FOOTER


def _preview_question(row: NewQuestion) -> Iterator[str]:
    question = row.question
    heading = [shorten_preview(row.key), row.video, question.task]
    if question.gated:
        heading.append("gated")
    if question.clip:
        start, end = question.clip
        heading.append(f"{start:g} to {end:g} s")
    yield "\n" + " · ".join(heading)
    yield f"  {shorten_preview(question.text)}"
    for option in question.options or [question.answer]:
        mark = "✓" if option == question.answer else " "
        yield f"  {mark} {shorten_preview(option)}"
