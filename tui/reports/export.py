"""What an export wrote, and what it left out."""

from cfgtui.engine.formats.exports import Export
from cfgtui.tui.wording import counted, some, tally


def export_summary(report: Export) -> str:
    held = f"{counted(report.questions, 'question')} and {counted(report.captions, 'caption')}"
    left_out = (f"Left out: {kind}, {tally(n)}." for kind, n in report.left_out.items() if n)
    return "\n".join([f"Wrote {held} to {some(report.files)}.", *left_out])
