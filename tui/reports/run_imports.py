"""Describe what an import of results did."""

from collections.abc import Iterator

from cfgtui.engine.formats.imports.runs import RunImport
from cfgtui.store.evaluation.staged_runs import ImportedAnswer
from cfgtui.tui.formatting import format_counts, join_names
from cfgtui.tui.reports.imports import (
    DRY_RUN_FOOTER,
    DRY_RUN_PREFIX,
    columns_summary,
    shorten_preview,
)


def run_summary(report: RunImport, *, dry_run: bool) -> Iterator[str]:
    """Yield the lines that report an import of results."""
    prefix = DRY_RUN_PREFIX if dry_run else ""
    counts = format_counts({"added": report.added, "unchanged": report.unchanged})
    yield f"{prefix}Answers of {join_names(report.runs)}: {counts}."
    yield f"They count as: {format_counts(report.statuses)}."
    yield columns_summary(report)
    if report.unmatched:
        keys = join_names(report.unmatched)
        yield f"These are kept, but match no question of the project: {keys}."
    if report.mismatched:
        keys = join_names([mismatch.question_key for mismatch in report.mismatched])
        yield f"These are not scored, as they mismatch the project's question: {keys}."
    if report.unanswered:
        yield f"Questions of the project that have no row: {report.unanswered:,}."
    if dry_run:
        for row in report.first:
            yield from _preview_answer(row)
        yield DRY_RUN_FOOTER


def _preview_answer(row: ImportedAnswer) -> Iterator[str]:
    answer = row.answer
    yield f"\n{shorten_preview(answer.question_key)}"
    fields = vars(answer.subject) | {"reply": answer.reply, "error": answer.error}
    if row.judgment:
        fields |= vars(row.judgment)
    fields |= vars(answer.usage)
    for name, value in fields.items():
        if value not in (None, "", ()):
            yield f"  {name}: {shorten_preview(str(value))}"
