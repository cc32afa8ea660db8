"""What an export wrote, and what it left out."""

from cfgtui.engine.formats.export import Export
from cfgtui.tui.wording import counted, tally


def export_summary(report: Export) -> str:
    lines = [
        f"Wrote {counted(report.questions, 'question')} and {counted(report.captions, 'caption')} "
        f"to {' and '.join(report.files)}."
    ]
    lines += [
        f"Left out, as not verified: {kind}, {tally({str(s): n for s, n in counts.items()})}."
        for kind, counts in report.left_out.items()
        if counts
    ]
    return "\n".join(lines)
