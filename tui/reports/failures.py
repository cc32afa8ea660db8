"""The report on where and how runs fail."""

import shlex
from collections.abc import Iterator, Mapping

from cfgtui.engine.analysis.run_records import RunDescription
from cfgtui.engine.analysis.weaknesses import MIN_QUESTIONS
from cfgtui.engine.services.failures import FailureModes, Failures, Weakness
from cfgtui.tui.formatting import format_p_value, format_percent, join_names, pluralize
from cfgtui.tui.reports.blocks import Block, CountChart, Grid, Paragraph
from cfgtui.tui.reports.run_settings import settings_blocks


def failures_document(report: Failures, descriptions: Mapping[str, RunDescription]) -> list[Block]:
    """Lay out the findings, each run's failure modes, and how to see examples."""
    first, last = report.runs[0], report.runs[-1]
    title = f"Where {last} fails" if first == last else f"Where {last} loses ground against {first}"
    blocks: list[Block] = [Paragraph(title, "title")]
    questions = pluralize(report.questions, "question")
    if report.findings:
        headings = [
            "where",
            "n",
            *(heading for run in report.runs for heading in (run, "elsewhere")),
            "p",
        ]
        blocks.append(
            Grid(f"Percent right, of {questions}", headings, [_row(one) for one in report.findings])
        )
        blocks.append(
            Paragraph(
                "Each p is corrected for the whole search. A finding says where a run fails, "
                "and not why.",
                "aside",
            )
        )
    else:
        blocks.append(
            Paragraph(
                f"Among {questions}, no word, tag or task fails more than chance explains. One "
                f"needs at least {MIN_QUESTIONS} questions, on a dozen videos or so, to be found."
            )
        )
    if report.other_repeats:
        text = f"These repeats were not searched: {join_names(report.other_repeats)}."
        blocks.append(Paragraph(text, "aside"))
    for run, modes in report.modes.items():
        blocks += _mode_blocks(run, modes)
    examples = [one.text for one in report.findings]
    examples += [
        mode for modes in report.modes.values() for mode in (*modes.by_people, *modes.by_models)
    ]
    if examples:
        command = shlex.join(
            ["cfgtui", "review", first, last, "--search", examples[0].rpartition("=")[2]]
        )
        blocks.append(
            Paragraph(f"To see the examples of a finding or a mode: `{command}`.", "aside")
        )
    return [*blocks, *settings_blocks(descriptions)]


def _row(finding: Weakness) -> list[str]:
    has_words = finding.place in ("question", "reference")
    label = (
        f"the {finding.place} says “{finding.text}”"
        if has_words
        else f"{finding.place} {finding.text}"
    )
    cells = [
        format_percent(accuracies[run])
        for run in finding.accuracy
        for accuracies in (finding.accuracy, finding.accuracy_elsewhere)
    ]
    return [label, f"{finding.questions:,}", *cells, format_p_value(finding.p)]


def _mode_blocks(run: str, modes: FailureModes) -> Iterator[Block]:
    sources = {
        "labelled by people": modes.by_people,
        f"model-labelled by {', '.join(modes.models)}": modes.by_models,
    }
    for source, counts in sources.items():
        if counts:
            title = f"{run}: {sum(counts.values()):,} of {modes.wrong:,} wrong answers, {source}"
            yield CountChart(
                title,
                f"{run} {source.partition(' by ')[0]}",
                counts,
                f"answers, {source.partition(' by ')[0]}",
            )
    if modes.wrong and not (modes.by_people or modes.by_models):
        yield Paragraph(
            f"None of the {modes.wrong:,} wrong answers of {run} has a failure mode. Label them in "
            "`cfgtui review`, or have a model do it with --model.",
            "aside",
        )
