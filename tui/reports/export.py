"""What an export wrote, and what it left out."""

from cfgtui.engine.formats.exports import ExportReport
from cfgtui.tui.formatting import format_counts, join_names, pluralize


def export_summary(report: ExportReport) -> str:
    held = f"{pluralize(report.questions, 'question')} and {pluralize(report.captions, 'caption')}"
    left_out = (
        f"Left out: {kind}, {format_counts(n)}." for kind, n in report.left_out.items() if n
    )
    return "\n".join([f"Wrote {held} to {join_names(report.files)}.", *left_out])
