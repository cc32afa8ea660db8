"""Describe what an export wrote, and what it left out."""

from cfgtui.engine.formats.exports import ExportReport
from cfgtui.tui.formatting import format_counts, join_names, pluralize


def export_summary(report: ExportReport) -> str:
    """Return a line that says what was written, and one for each kind of item that was left out."""
    questions = pluralize(report.questions, "question")
    captions = pluralize(report.captions, "caption")
    lines = [f"Wrote {questions} and {captions} to {join_names(report.files)}."]
    for kind, counts_by_reason in report.left_out.items():
        if counts_by_reason:
            lines.append(f"Left out: {kind}, {format_counts(counts_by_reason)}.")
    return "\n".join(lines)
