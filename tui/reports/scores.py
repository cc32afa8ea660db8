"""The scores of runs: a leaderboard, and the benchmark's table with a column for each run."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from rich.console import RenderableType

from cfgtui.engine.analysis.resampling import FEW_CLUSTERS
from cfgtui.engine.analysis.scores import RunScore, RunSummary, TaskScore
from cfgtui.store.evaluation.results import ResultStatus
from cfgtui.store.folder.settings import Settings
from cfgtui.tui.formatting import UNKNOWN, format_bounds, format_percent, join_names
from cfgtui.tui.reports.blocks import Block, Grid, Paragraph, PlotPoint, ScatterPlot
from cfgtui.tui.reports.tables import make_table

_PLOTTED_COSTS = ("cost_usd", "tokens", "seconds")
"""Accuracy is plotted against the first of these that every run has."""
_SUMMARY_STATUSES = (
    ResultStatus.SCORED,
    ResultStatus.UNSCORED,
    ResultStatus.STALE,
    ResultStatus.FAILED,
)


def score_document(scores: Mapping[str, RunScore], settings: Settings) -> list[Block]:
    """Lay out the leaderboard, the table by task, and the questions that were left out."""
    ranked = dict(sorted(scores.items(), key=lambda item: _ranking_key(item[1]), reverse=True))
    blocks: list[Block] = [Paragraph("Scores", "title"), _leaderboard(ranked)]
    blocks += _leaderboard_notes(list(scores.values()))
    blocks += _accuracy_against_cost(ranked)
    blocks.append(_task_table(scores, settings))
    for name, run in scores.items():
        for status, keys in run.left_out_keys.items():
            if keys:
                blocks.append(Paragraph(f"{name}, {status}: {join_names(keys)}"))
    return blocks


def run_summaries_table(summaries: Mapping[str, RunSummary]) -> RenderableType:
    """Draw the dashboard's table of runs, with each one's means and its counts by status."""
    rows = []
    for name, run in summaries.items():
        counts = [run.counts[status] for status in _SUMMARY_STATUSES]
        rows.append(
            [name, format_percent(run.means.closed), _format_score(run.means.open), *counts]
        )
    table = make_table(["run", "closed", "open", *_SUMMARY_STATUSES], rows)
    table.collapse_padding = True
    return table


def _ranking_key(run: RunScore) -> list[float]:
    """Rank by the closed mean, then the open mean, then accuracy. A missing figure ranks last."""
    return [-1 if figure is None else figure for figure in (run.closed, run.open, run.accuracy)]


def _leaderboard(scores: Mapping[str, RunScore]) -> Grid:
    rows = [
        [
            name,
            format_percent(run.closed),
            format_bounds(run.ci["closed"], ".1f", scale=100),
            _format_score(run.open),
            format_bounds(run.ci["open"], ".2f"),
            format_percent(run.accuracy),
            format_bounds(run.ci["accuracy"], ".1f", scale=100),
        ]
        for name, run in scores.items()
    ]
    title = "Leaderboard: closed and open are means over tasks; right is % of scored questions"
    return Grid(title, ["run", "closed", "95%", "open", "95%", "right", "95%"], rows)


def _leaderboard_notes(runs: Sequence[RunScore]) -> Iterator[Paragraph]:
    if any(0 < run.videos < FEW_CLUSTERS for run in runs):
        yield Paragraph(f"Intervals are unreliable with under {FEW_CLUSTERS} videos.", "aside")
    if len({run.n for run in runs}) > 1:
        yield Paragraph("The runs are not scored on the same questions.", "warning")
    if len(runs) > 1:
        yield Paragraph(
            "Two runs can differ even if their intervals overlap. `cfgtui audit` compares them "
            "question by question.",
            "aside",
        )


def _accuracy_against_cost(scores: Mapping[str, RunScore]) -> Iterator[ScatterPlot]:
    runs = scores.values()
    shared_costs = [cost for cost in _PLOTTED_COSTS if all(cost in run.costs for run in runs)]
    if len(runs) < 2 or not shared_costs:
        return
    cost = shared_costs[0]
    points = [
        PlotPoint.from_fraction(name, run.accuracy or 0, run.ci["accuracy"], run.costs[cost])
        for name, run in scores.items()
    ]
    yield ScatterPlot(f"Percent right against mean {cost}", points, f"mean {cost}")


def _task_table(scores: Mapping[str, RunScore], settings: Settings) -> Grid:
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
            cells = _task_cells(figures, lambda figure: _format_score(figure.score))
            open_rows.append([task, *cells])
        if not has_closed and not has_scores:
            cells = _task_cells(figures, lambda figure: format_percent(figure.accuracy, 2))
            right_or_wrong_rows.append([f"{task}, % right", *cells])

    rows = [
        *closed_rows,
        ["closed", *(format_percent(run.closed, 2) for run in runs)],
        *open_rows,
        ["open", *(_format_score(run.open) for run in runs)],
        *right_or_wrong_rows,
        *_count_rows(runs),
    ]
    if any(run.failed or run.unscored for run in runs):
        means = [run.missing_as_zero for run in runs]
        rows.append(["closed, missing as 0", *(format_percent(mean.closed, 2) for mean in means)])
        rows.append(["open, missing as 0", *(_format_score(mean.open) for mean in means)])
    title = "By task: closed questions in percent, then open ones from 0 to 10"
    return Grid(title, ["", *scores], rows)


def _task_cells(
    figures: Sequence[TaskScore | None], format_cell: Callable[[TaskScore], str]
) -> list[str]:
    return [format_cell(figure) if figure else UNKNOWN for figure in figures]


def _count_rows(runs: Sequence[RunScore]) -> Iterator[list[str]]:
    counts_by_label = {
        "scored": [run.n for run in runs],
        "  of them unverified": [run.unverified for run in runs],
        "failed": [run.failed for run in runs],
        "unscored": [run.unscored for run in runs],
        "stale": [run.stale for run in runs],
        "rejected or filtered": [run.excluded for run in runs],
        "held out": [run.held_out for run in runs],
    }
    for label, counts in counts_by_label.items():
        if any(counts):
            yield [label, *(f"{count:,}" for count in counts)]


def _format_score(score: float | None) -> str:
    return UNKNOWN if score is None else f"{score:.2f}"
