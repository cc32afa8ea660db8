"""Describe what an import did, and how it read its files."""

from collections.abc import Iterator
from textwrap import shorten

from cfgtui.engine.formats.imports.merging import ImportReport, ItemImport
from cfgtui.engine.formats.imports.runs import RunImport
from cfgtui.store.dataset.staged_questions import NewQuestion
from cfgtui.store.evaluation.staged_runs import ImportedAnswer
from cfgtui.tui.formatting import format_counts, join_names

_MAX_PREVIEW_CHARACTERS = 150
_MAX_TAGS_LISTED = 8
_DRY_RUN_PREFIX = "Dry run. "
_DRY_RUN_FOOTER = "\nThis was a dry run; nothing was changed."


def columns_summary(report: ImportReport) -> str:
    """Return a line for each file, with its format, the column of each field, and its tags."""
    lines = []
    for path, columns in report.columns.items():
        fields = [
            field if field == column else f"{field} (from {column})"
            for field, column in columns.items()
        ]
        line = f"Read {path} as {report.formats[path]}: {', '.join(fields)}."
        if report.tags[path]:
            line += f" Tags: {join_names(report.tags[path], _MAX_TAGS_LISTED)}."
        lines.append(line)
    return "\n".join(lines)


def items_summary(noun: str, report: ItemImport, *, dry_run: bool) -> Iterator[str]:
    """Yield the lines that report an import of questions or captions, as `noun` calls them."""
    prefix = _DRY_RUN_PREFIX if dry_run else ""
    counts = {
        "added": report.added,
        "updated": report.updated,
        "unchanged": report.unchanged,
        "kept": len(report.kept),
    }
    yield f"{prefix}{noun}: {format_counts(counts)}."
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
        yield _DRY_RUN_FOOTER


def run_summary(report: RunImport, *, dry_run: bool) -> Iterator[str]:
    """Yield the lines that report an import of results."""
    prefix = _DRY_RUN_PREFIX if dry_run else ""
    counts = format_counts({"added": report.added, "unchanged": report.unchanged})
    yield f"{prefix}Answers of {join_names(report.runs)}: {counts}."
    yield columns_summary(report)
    if report.unmatched:
        keys = join_names(report.unmatched)
        yield f"These are kept, but match no question of the project: {keys}."
    if dry_run:
        for row in report.first:
            yield from _preview_answer(row)
        yield _DRY_RUN_FOOTER


def _preview_question(row: NewQuestion) -> Iterator[str]:
    question = row.question
    heading = [_shorten(row.key), row.video, question.task]
    if question.gated:
        heading.append("gated")
    if question.clip:
        start, end = question.clip
        heading.append(f"{start:g} to {end:g} s")
    yield "\n" + " · ".join(heading)
    yield f"  {_shorten(question.text)}"
    for option in question.options or [question.answer]:
        mark = "✓" if option == question.answer else " "
        yield f"  {mark} {_shorten(option)}"


def _preview_answer(row: ImportedAnswer) -> Iterator[str]:
    answer = row.answer
    yield f"\n{_shorten(answer.question_key)}"
    fields = vars(answer.subject) | {"reply": answer.reply, "error": answer.error}
    if row.judgment:
        fields |= vars(row.judgment)
    fields |= vars(answer.usage)
    for name, value in fields.items():
        if value not in (None, "", ()):
            yield f"  {name}: {_shorten(str(value))}"


def _shorten(text: str) -> str:
    return shorten(text, _MAX_PREVIEW_CHARACTERS, placeholder=" …")
