"""The report on what a benchmark gives away."""

from collections.abc import Iterator

from cfgtui.engine.analysis.shortcuts import ALL_TASKS, SHORTCUTS
from cfgtui.engine.services.shortcuts import AblationResult, Shortcuts
from cfgtui.tui.formatting import format_bounds, format_count, format_p_value, format_percent
from cfgtui.tui.reports.audit import percent_cells
from cfgtui.tui.reports.blocks import Block, Grid, Paragraph


def shortcuts_document(report: Shortcuts) -> list[Block]:
    """Lay out the alarms, each shortcut's score, the worst questions, and the ablations."""
    blocks: list[Block] = [Paragraph("What can be scored without watching", "title")]
    if report.tasks:
        blocks += _shortcut_blocks(report)
    blocks += map(_ablation_table, report.ablations)
    blocks += [Paragraph(note, "warning") for note in report.notes]
    if not (report.ablations or report.notes):
        text = (
            "To see which tasks need the video and its order, repeat a run with --frames 0, with "
            "--frames 1, and with --frame-order shuffled or reversed."
        )
        blocks.append(Paragraph(text, "aside"))
    return blocks


def _shortcut_blocks(report: Shortcuts) -> Iterator[Block]:
    rows, alarms = [], []
    for task, figures in report.tasks.items():
        chance = format_percent(figures.chance)
        scope = "Over all tasks" if task == ALL_TASKS else f"In {task}"
        label = [task, f"{figures.n:,}", chance]
        for name, score in figures.shortcuts.items():
            accuracy = format_percent(score.accuracy)
            interval = format_bounds(score.ci, ".1f", 100)
            rows.append([*label, name, accuracy, interval, format_p_value(score.p)])
            label = ["", "", ""]
            if score.alarm:
                alarms.append(f"{scope}, {SHORTCUTS[name]} scores {accuracy}%, against {chance}%.")
    yield from (Paragraph(alarm, "warning") for alarm in alarms)
    if not alarms:
        yield Paragraph("No shortcut is shown to beat chance. The intervals say how far one might.")
    headings = ["task", "n", "chance", "shortcut", "right", "95%", "p"]
    yield Grid("Percent right on the closed questions", headings, rows)
    legend = "; ".join(f"{name} is {meaning}" for name, meaning in SHORTCUTS.items())
    yield Paragraph(f"Each p is corrected for the whole table. Here {legend}.", "aside")
    if report.giveaways:
        rows = [
            [one.question_key, one.task_type, ", ".join(one.shortcuts)] for one in report.giveaways
        ]
        title = "The questions that give most away"
        yield Grid(title, ["question", "task", "solved by"], rows, label_columns=3)


def _ablation_table(result: AblationResult) -> Grid:
    rows = [
        [
            task,
            format_count(figures.n),
            *percent_cells(figures.accuracy),
            "yes" if figures.needed else "not shown",
        ]
        for task, figures in result.tasks.items()
    ]
    title = f"Percent right of {result.full_run}, and with {result.ablation} ({result.run})"
    return Grid(title, ["task", "n", "full", "ablated", "change", "95%", "suffers"], rows)
