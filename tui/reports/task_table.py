"""The benchmark's table: each run's figures by task, above the counts behind them."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from cfgtui.engine.analysis.score_records import RunScore, TaskScore
from cfgtui.store.folder.settings import Settings
from cfgtui.tui.formatting import (
    UNKNOWN,
    format_percent,
    format_score,
)
from cfgtui.tui.reports.blocks import Grid


def task_table(scores: Mapping[str, RunScore], settings: Settings) -> Grid:
    """Make the table with a column for each run."""
    runs = list(scores.values())
    tasks = settings.sort_tasks(task for run in runs for task in run.tasks)
    closed_rows, open_rows, right_or_wrong_rows = [], [], []
    for task in tasks:
        figures = [run.tasks.get(task) for run in runs]
        has_closed = any(figure and figure.closed_accuracy is not None for figure in figures)
        has_scores = any(figure and figure.score is not None for figure in figures)
        if has_closed:
            cells = _task_cells(figures, lambda figure: format_percent(figure.closed_accuracy, 2))
            closed_rows.append([task, *cells])
        if has_scores:
            cells = _task_cells(figures, lambda figure: format_score(figure.score))
            open_rows.append([task, *cells])
        if not has_closed and not has_scores:
            cells = _task_cells(figures, lambda figure: format_percent(figure.accuracy, 2))
            right_or_wrong_rows.append([f"{task}, % right", *cells])

    rows = [
        *closed_rows,
        ["closed", *(format_percent(run.closed, 2) for run in runs)],
        *open_rows,
        ["open", *(format_score(run.open) for run in runs)],
        *right_or_wrong_rows,
        *_gate_rows(runs),
        *_count_rows(runs),
    ]
    if any(run.failed or run.content_filtered or run.unscored for run in runs):
        means = [run.missing_as_zero for run in runs]
        rows.append(["closed, missing as 0", *(format_percent(mean.closed, 2) for mean in means)])
        rows.append(["open, missing as 0", *(format_score(mean.open) for mean in means)])
    title = "By task: closed questions in percent, then open ones from 0 to 10"
    return Grid(title, ["", *scores], rows)


def _gate_rows(runs: Sequence[RunScore]) -> Iterator[list[str]]:
    """Give the gate beside its control, since a model that always denies passes every gate."""
    if any(run.gate_pass_rate is not None or run.denial_rate is not None for run in runs):
        yield ["gates passed, %", *(format_percent(run.gate_pass_rate) for run in runs)]
        label = "true premises denied, %"
        if all(run.denial_rate is None for run in runs):
            label = "denials: see judge --denials"
        yield [label, *(format_percent(run.denial_rate) for run in runs)]


def _task_cells(
    figures: Sequence[TaskScore | None], format_cell: Callable[[TaskScore], str]
) -> list[str]:
    return [format_cell(figure) if figure else UNKNOWN for figure in figures]


def _count_rows(runs: Sequence[RunScore]) -> Iterator[list[str]]:
    counts_by_label = {
        "scored": [run.n for run in runs],
        "  of them unverified": [run.unverified for run in runs],
        "  of them cut off": [run.cut_off for run in runs],
        "  of them with no choice": [run.no_choice for run in runs],
        "failed": [run.failed for run in runs],
        "content filtered": [run.content_filtered for run in runs],
        "unscored": [run.unscored for run in runs],
        "stale": [run.stale for run in runs],
        "rejected or filtered": [run.excluded for run in runs],
        "held out": [run.held_out for run in runs],
    }
    for label, counts in counts_by_label.items():
        if any(counts):
            yield [label, *(f"{count:,}" for count in counts)]
