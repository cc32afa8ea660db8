"""Describe what an export wrote, and what it left out."""

from cfgtui.engine.formats.exports import ExportReport
from cfgtui.engine.formats.exports.selection import NO_SUCH_QUESTION
from cfgtui.store.dataset.items import ItemState
from cfgtui.tui.formatting import format_counts, join_names, pluralize


def export_summary(report: ExportReport) -> str:
    """Return a line that says what was written, and one for each kind of item that was left out."""
    questions = pluralize(report.questions, "question")
    captions = pluralize(report.captions, "caption")
    lines = [f"Wrote {questions} and {captions} to {join_names(report.files)}."]
    if report.removed:
        lines.append(f"Removed what was left of the earlier export: {join_names(report.removed)}.")
    for kind, counts_by_reason in report.left_out.items():
        if counts_by_reason:
            lines.append(f"Left out: {kind}, {format_counts(counts_by_reason)}.")
    if any(report.left_out["questions"].get(state) for state in ItemState):
        lines.append(
            "Only verified questions are exported, and only the answers to those. "
            "Add --all to export the others too."
        )
    if NO_SUCH_QUESTION in report.left_out.get("answers", ()):
        lines.append("An answer is exported with its question. Add those with `cfgtui import qa`.")
    return "\n".join(lines)
