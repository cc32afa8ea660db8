"""The benchmark's table, with a column for each run, under a leaderboard."""

from collections.abc import Callable, Collection, Iterator, Mapping

from rich.console import RenderableType

from cfgtui.engine.analysis.resampling import FEW_CLUSTERS, Interval
from cfgtui.engine.analysis.scores import RunScore, RunSummary, TaskScore
from cfgtui.store.evaluation.results import ResultStatus
from cfgtui.store.folder.settings import Settings
from cfgtui.tui.formatting import UNKNOWN, format_percent, join_names
from cfgtui.tui.reports.blocks import Block, Grid, Paragraph, PlotPoint, ScatterPlot
from cfgtui.tui.reports.tables import make_table


def score_document(scores: Mapping[str, RunScore], settings: Settings) -> list[Block]:
    left_out = [
        Paragraph(f"{name}, {status}: {join_names(keys)}")
        for name, run in scores.items()
        for status, keys in run.left_out_keys.items()
        if keys
    ]
    return [
        Paragraph("Scores", "title"),
        *_leaderboard(scores),
        _by_task(scores, settings),
        *left_out,
    ]


def _leaderboard(scores: Mapping[str, RunScore]) -> Iterator[Block]:
    order = sorted(scores.items(), key=lambda each: _standing(each[1]), reverse=True)
    rows = [
        [
            name,
            *(format_percent(run.closed), _bounds(run.ci["closed"], format_percent)),
            *(_points(run.open), _bounds(run.ci["open"], _points)),
            *(format_percent(run.accuracy), _bounds(run.ci["accuracy"], format_percent)),
        ]
        for name, run in order
    ]
    title = "Leaderboard: closed and open are means over tasks, and right is over questions"
    yield Grid(title, ["run", "closed", "95%", "open", "95%", "right", "95%"], rows)
    runs = scores.values()
    if any(0 < run.videos < FEW_CLUSTERS for run in runs):
        yield Paragraph(f"Intervals are unreliable with under {FEW_CLUSTERS} videos.", "aside")
    if len(runs) < 2:
        return
    if len({run.n for run in runs}) > 1:
        yield Paragraph("The runs are not scored on the same questions.", "warning")
    yield Paragraph(
        "Overlapping intervals can hide a real difference: `cfgtui audit` pairs runs.", "aside"
    )
    shared = (c for c in ("cost_usd", "tokens", "seconds") if all(c in run.costs for run in runs))
    if cost := next(shared, None):
        marks = [
            PlotPoint(
                name, 100 * (run.accuracy or 0), ci and (100 * ci[0], 100 * ci[1]), run.costs[cost]
            )
            for name, run in order
            for ci in [run.ci["accuracy"]]
        ]
        yield ScatterPlot(f"Percent right against mean {cost}", marks)


def _standing(run: RunScore) -> list[float]:
    return [-1 if each is None else each for each in (run.closed, run.open, run.accuracy)]


def _bounds(ci: Interval | None, shown: Callable[[float], str]) -> str:
    return f"[{shown(ci[0])}, {shown(ci[1])}]" if ci else ""


def _by_task(scores: Mapping[str, RunScore], settings: Settings) -> Grid:
    runs = scores.values()
    tasks = settings.sort_tasks(task for run in runs for task in run.tasks)
    scaled = {t for run in runs for t, each in run.tasks.items() if each.score is not None}

    closed = {
        t for run in runs for t, each in run.tasks.items() if each.closed_accuracy is not None
    }

    def rows_of(some: Collection[str], cell: Callable[[TaskScore], str]) -> list[list[str]]:
        return [
            [task, *(cell(run.tasks[task]) if task in run.tasks else UNKNOWN for run in runs)]
            for task in tasks
            if task in some
        ]

    rows = [
        *rows_of(closed, lambda task: format_percent(task.closed_accuracy, 2)),
        ["closed", *(format_percent(run.closed, 2) for run in runs)],
        *rows_of(scaled, lambda task: _points(task.score)),
        ["open", *(_points(run.open) for run in runs)],
    ]
    if only_matched := rows_of(
        set(tasks) - closed - scaled, lambda task: format_percent(task.accuracy, 2)
    ):
        rows += [[f"{task}, % right", *cells] for task, *cells in only_matched]
    for label, counts in {
        "scored": [run.n for run in runs],
        "  of them unverified": [run.unverified for run in runs],
        "failed": [run.failed for run in runs],
        "unscored": [run.unscored for run in runs],
        "stale": [run.stale for run in runs],
        "rejected or filtered": [run.excluded for run in runs],
        "held out": [run.held_out for run in runs],
    }.items():
        if any(counts):
            rows.append([label, *(f"{count:,}" for count in counts)])
    if any(run.failed or run.unscored for run in runs):
        rows += [
            [
                "closed, missing as 0",
                *(format_percent(run.missing_as_zero.closed, 2) for run in runs),
            ],
            ["open, missing as 0", *(_points(run.missing_as_zero.open) for run in runs)],
        ]
    return Grid(
        "By task: closed questions in percent, then open ones from 0 to 10", ["", *scores], rows
    )


def run_summaries_table(standings: Mapping[str, RunSummary]) -> RenderableType:
    counted = (ResultStatus.SCORED, ResultStatus.UNSCORED, ResultStatus.STALE, ResultStatus.FAILED)
    rows = (
        [
            name,
            format_percent(run.means.closed),
            _points(run.means.open),
            *map(run.counts.get, counted),
        ]
        for name, run in standings.items()
    )
    drawn = make_table(["run", "closed", "open", *counted], rows)
    drawn.collapse_padding = True
    return drawn


def _points(score: float | None) -> str:
    return UNKNOWN if score is None else f"{score:.2f}"
