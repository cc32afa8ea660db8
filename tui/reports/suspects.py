"""The list of suspect questions."""

from cfgtui.engine.analysis.remaining_faults import FaultEstimate, describe_estimate
from cfgtui.engine.analysis.words import quoted
from cfgtui.engine.services.suspects import Suspects
from cfgtui.tui.formatting import pluralize
from cfgtui.tui.reports.blocks import Block, Paragraph


def suspects_document(report: Suspects) -> list[Block]:
    """Lay out each suspect with its reasons, and then what the checks have found."""
    listed = pluralize(len(report.suspects), "suspect")
    title = f"{listed} among {pluralize(report.questions, 'question')}"
    blocks: list[Block] = [Paragraph(title, "title")]
    for place, suspect in enumerate(report.suspects, 1):
        answers = f"The reference is {quoted(suspect.reference)}"
        if suspect.likely_answer:
            answers += f", and {quoted(suspect.likely_answer)} is likelier"
        blocks += [
            Paragraph(
                f"{place}. {suspect.question_key} ({suspect.score:+.1f}): {suspect.question}"
            ),
            Paragraph(f"{answers}. {' '.join(suspect.reasons)}\n", "aside"),
        ]
    if len(report.voices) < 2:
        text = "Answers are the best evidence, and few are here. Run or import several systems."
        blocks.append(Paragraph(text, "warning"))
    blocks.append(
        Paragraph("Above 0, more speaks against a question than for it. It may just be hard.")
    )
    checks = report.checks
    if not (checks.unchecked or checks.suspects.checked or checks.sample.checked):
        text = "Only results state these questions. To check and mend them: `cfgtui import qa`."
        return [*blocks, Paragraph(text)]
    return [
        *blocks,
        Paragraph(f"Checked so far: {tally_text(checks)}. {describe_estimate(checks)}"),
        Paragraph(
            "Mending only what models fail favours those models. `cfgtui suspects --queue` goes "
            "through this list with random questions mixed in."
        ),
    ]


def tally_text(checks: FaultEstimate) -> str:
    """Say in a few words how many of the checked questions were faulty."""
    suspects, recent, sample = checks.suspects, checks.recent, checks.sample
    parts = [f"{suspects.faulty:,} of {suspects.checked:,} suspects faulty"]
    if recent != suspects:
        parts.append(f"{recent.faulty} of the last {recent.checked}")
    if sample.checked:
        parts.append(f"{sample.faulty:,} of {sample.checked:,} at random")
    return ", ".join(parts)
