"""The benchmark's table, with a column for each run."""

from collections.abc import Mapping

from rich.console import Group, RenderableType

from cfgtui.engine.analysis.scores import RunScore, TaskScore
from cfgtui.store.settings import Settings
from cfgtui.tui.reports.tables import table
from cfgtui.tui.wording import UNKNOWN, percent, plain, some


def score_report(scores: Mapping[str, RunScore], settings: Settings) -> RenderableType:
    runs = scores.values()
    tasks = settings.in_order(task for run in runs for task in run.tasks)
    scaled = {t for run in runs for t, each in run.tasks.items() if each.score is not None}

    def task_row(task: str) -> list[str]:
        return [task, *(_cell(run.tasks.get(task), scaled=task in scaled) for run in runs)]

    rows = [
        *(task_row(task) for task in tasks if task not in scaled),
        ["closed", *(percent(run.closed, 2) for run in runs)],
        *(task_row(task) for task in tasks if task in scaled),
        ["open", *(_points(run.open) for run in runs)],
    ]
    for label, counts in {
        "scored": [run.n for run in runs],
        "  of them unverified": [run.unverified for run in runs],
        "failed": [run.failed for run in runs],
        "unscored": [run.unscored for run in runs],
        "stale": [run.stale for run in runs],
        "rejected or filtered": [run.excluded for run in runs],
    }.items():
        if any(counts):
            rows.append([label, *(f"{count:,}" for count in counts)])
    if any(run.failed or run.unscored for run in runs):
        rows += [
            ["closed, missing as 0", *(percent(run.missing_as_zero.closed, 2) for run in runs)],
            ["open, missing as 0", *(_points(run.missing_as_zero.open) for run in runs)],
        ]
    left_out = [
        plain(f"{name}, {status}: {some(keys)}")
        for name, run in scores.items()
        for status, keys in run.left_out_keys.items()
        if keys
    ]
    legend = "Accuracy is in percent and scores run to 10; closed and open are means over tasks."
    return Group(table(["", *scores], rows), plain(legend, "dim"), *left_out)


def score_summary(scores: Mapping[str, RunScore]) -> RenderableType:
    rows = (
        [name, percent(run.closed), _points(run.open), run.n, run.unscored, run.stale, run.failed]
        for name, run in scores.items()
    )
    drawn = table(["run", "closed", "open", "scored", "unscored", "stale", "failed"], rows)
    drawn.collapse_padding = True
    return drawn


def _cell(task: TaskScore | None, *, scaled: bool) -> str:
    if task is None:
        return UNKNOWN
    return _points(task.score) if scaled else percent(task.accuracy, 2)


def _points(score: float | None) -> str:
    return UNKNOWN if score is None else f"{score:.2f}"
