"""The scores of runs: a leaderboard, and the benchmark's table with a column for each run."""

from collections.abc import Collection, Iterator, Mapping

from rich.console import Group, RenderableType
from rich.text import Text

from cfgtui.engine.analysis.caveats import small_task_warnings
from cfgtui.engine.analysis.correction import MIN_MARKS, describe_unsampled
from cfgtui.engine.analysis.protocol_caveats import protocol_warnings
from cfgtui.engine.analysis.resampling import FEW_CLUSTERS
from cfgtui.engine.analysis.score_caveats import figure_ranges
from cfgtui.engine.analysis.score_records import RunScore, RunSummary
from cfgtui.store.evaluation.results import ResultStatus
from cfgtui.store.folder.settings import Settings
from cfgtui.tui.formatting import (
    format_bounds,
    format_counts,
    format_percent,
    format_score,
    join_names,
    plain_text,
    pluralize,
)
from cfgtui.tui.reports.blocks import Block, Grid, Paragraph, PlotPoint, ScatterPlot
from cfgtui.tui.reports.inconclusive import count_phrase, remedy_text
from cfgtui.tui.reports.jobs import warning_line
from cfgtui.tui.reports.ranks import ranking_blocks, slices_grid
from cfgtui.tui.reports.run_settings import settings_blocks
from cfgtui.tui.reports.tables import make_table
from cfgtui.tui.reports.task_table import task_table

_PLOTTED_COSTS = ("cost_usd", "tokens", "seconds")
"""Accuracy is plotted against the first of these that every run has."""
_SUMMARY_STATUSES = (
    ResultStatus.SCORED,
    ResultStatus.UNSCORED,
    ResultStatus.STALE,
    ResultStatus.FAILED,
)


def score_document(
    scores: Mapping[str, RunScore],
    settings: Settings,
    slices: Mapping[str, Mapping[str, Mapping[str, RunScore]]] | None = None,
) -> list[Block]:
    """Lay out the leaderboard, the table by task, any slices, and what was left out."""
    ranked = in_rank_order(scores)
    blocks: list[Block] = [Paragraph("Scores", "title"), *leaderboard_blocks(scores, settings)]
    blocks += _accuracy_against_cost(ranked)
    blocks.append(task_table(scores, settings))
    blocks += [
        slices_grid(column, of_column, list(ranked)) for column, of_column in (slices or {}).items()
    ]
    for name, run in scores.items():
        for status, keys in run.left_out_keys.items():
            if keys:
                blocks.append(Paragraph(f"{name}, {status.replace('_', ' ')}: {join_names(keys)}"))
    return blocks


def in_rank_order(scores: Mapping[str, RunScore]) -> dict[str, RunScore]:
    """Put the best on the shared questions first, and the runs that are set apart last."""

    def key(name: str) -> tuple[object, ...]:
        run = scores[name]
        return bool(run.rank), run.shared_accuracy or 0, ranking_key(run)

    return {name: scores[name] for name in sorted(scores, key=key, reverse=True)}


def leaderboard_blocks(scores: Mapping[str, RunScore], settings: Settings) -> Iterator[Block]:
    """Lay out the runs' figures, their ranks, the warnings about them, and what they were."""
    ranked = in_rank_order(scores)
    yield _leaderboard(ranked)
    yield from (Paragraph(warning, "warning") for warning in score_warnings(ranked, settings))
    yield Paragraph(f"The project's protocol is {settings.protocol}.", "aside")
    yield from _corrected_figures(ranked)
    yield from ranking_blocks(ranked)
    yield from _leaderboard_notes(ranked)
    yield from settings_blocks({name: run.description for name, run in ranked.items()})


def score_warnings(scores: Mapping[str, RunScore], settings: Settings) -> list[str]:
    """Say what could have changed the runs' figures, such as cut-off answers or a protocol."""
    return [
        *(_caveat_text(name, run) for name, run in scores.items() if run.caveat),
        *(warning_line(warning) for run in scores.values() for warning in run.model_warnings),
        *protocol_warnings({name: run.protocol for name, run in scores.items()}, settings.protocol),
        *_judge_warnings(scores),
        *_mismatch_warnings(scores),
    ]


def _judge_warnings(scores: Mapping[str, RunScore]) -> Iterator[str]:
    runs_by_judge: dict[str, list[str]] = {}
    for name, run in scores.items():
        for judge in run.judges:
            runs_by_judge.setdefault(judge, []).append(name)
    if len(runs_by_judge) > 1:
        judges = "; ".join(
            f"{judge} for {join_names(names)}" for judge, names in runs_by_judge.items()
        )
        yield f"The runs had different judges, so their open answers do not compare: {judges}."
    for name, run in scores.items():
        if kinds := sorted({kind for one in run.corrected.values() for kind in one.unsampled}):
            yield f"{name}: its corrected figures may be biased; {describe_unsampled(kinds)}."


def _mismatch_warnings(scores: Mapping[str, RunScore]) -> Iterator[str]:
    if counts := [f"{name} ({run.mismatched:,})" for name, run in scores.items() if run.mismatched]:
        yield (
            f"The same keys hold different questions in {join_names(counts)}. Those are left out "
            "of the ranks, and `cfgtui audit` shows how they differ."
        )


def _corrected_figures(scores: Mapping[str, RunScore]) -> Iterator[Block]:
    rows = []
    for name, run in scores.items():
        if accuracy := run.corrected.get("accuracy"):
            row = [
                name,
                f"{accuracy.marks:,}",
                format_percent(accuracy.value),
                format_bounds(accuracy.ci, ".1f", 100),
            ]
            if score := run.corrected.get("open"):
                row += [format_score(score.value), format_bounds(score.ci, ".2f")]
            rows.append([*row, "", ""][:6])
    if rows:
        title = "Corrected by people's blind marks. Only these intervals include the judge's errors"
        yield Grid(title, ["run", "marks", "right", "95%", "open", "95%"], rows)
    if unchecked := [name for name, run in scores.items() if run.judges and not run.corrected]:
        yield Paragraph(
            f"The figures of {join_names(unchecked)} are the judge's. Correcting them takes "
            f"{MIN_MARKS} blind marks a run, or more: `cfgtui calibration --mark`.",
            "aside",
        )


def run_summaries_table(summaries: Mapping[str, RunSummary]) -> RenderableType:
    """Draw the overview's table of runs, with their means and counts, and any warnings below."""
    rows = []
    for name, run in sorted(summaries.items(), key=lambda item: ranking_key(item[1]), reverse=True):
        counts = [run.counts[status] for status in _SUMMARY_STATUSES]
        rows.append([name, format_percent(run.closed), format_score(run.open), *counts])
    table = make_table(["run", "closed", "open", *_SUMMARY_STATUSES], rows)
    table.collapse_padding = True
    return Group(table, *summary_notes(summaries))


def summary_notes(summaries: Mapping[str, RunSummary]) -> list[Text]:
    """Count each run's answers that gave nothing to grade, and warn if they could matter."""
    lines = []
    for name, run in summaries.items():
        counts_by_label = {
            "cut off": run.cut_off,
            "with no choice": run.no_choice,
            "content-filtered": run.counts[ResultStatus.CONTENT_FILTERED],
        }
        if not (counts_text := format_counts(counts_by_label)):
            continue
        if run.caveat:
            text = f"! {name}: {counts_text}. {_caveat_effect_and_remedy(name, run)}"
            lines.append(plain_text(text, "yellow"))
        else:
            lines.append(plain_text(f"{name}: {counts_text}.", "dim"))
    return lines


def format_figure(name: str, value: float | None) -> str:
    """Format one of the leaderboard's figures: `open` from 0 to 10, and the others in percent."""
    return format_score(value) if name == "open" else format_percent(value)


def _caveat_text(name: str, run: RunScore) -> str:
    counts = count_phrase(run.cut_off, run.no_choice)
    effect = _caveat_effect_and_remedy(name, run)
    return f"{name}: of {pluralize(run.n, 'scored answer')}, {counts}. {effect}"


def _caveat_effect_and_remedy(name: str, run: RunScore | RunSummary) -> str:
    assert run.caveat
    rises = ", ".join(
        f"{figure} {format_figure(figure, value)} → {format_figure(figure, best)}"
        for figure, (value, best) in figure_ranges(run).items()
    )
    text = f"They count as wrong. If they were right: {rises}."
    if run.caveat.could_pass:
        text += f" It could then reach or pass {join_names(run.caveat.could_pass)}."
    elif run.caveat.beyond_interval:
        text += " That is beyond its 95% interval."
    can_redo = run.caveat.can_rerun and run.cut_off > 0
    return f"{text} {remedy_text(name, suggest_higher_limit=can_redo)}"


def ranking_key(run: RunScore | RunSummary | None) -> list[float]:
    """Rank by the closed mean, then the open mean, then accuracy. A missing figure ranks last."""
    figures = (run.closed, run.open, run.accuracy) if run else ()
    return [-1 if figure is None else figure for figure in figures]


def _leaderboard(scores: Mapping[str, RunScore]) -> Grid:
    runs = scores.values()
    counts_by_heading = {
        "cut off": [run.cut_off for run in runs],
        "no choice": [run.no_choice for run in runs],
        "filtered": [run.content_filtered for run in runs],
    }
    shown_counts = {heading: counts for heading, counts in counts_by_heading.items() if any(counts)}
    rows = [
        [
            name,
            format_percent(run.closed),
            format_bounds(run.ci["closed"], ".1f", scale=100),
            format_score(run.open),
            format_bounds(run.ci["open"], ".2f"),
            format_percent(run.accuracy),
            format_bounds(run.ci["accuracy"], ".1f", scale=100),
            *(f"{counts[position]:,}" for counts in shown_counts.values()),
        ]
        for position, (name, run) in enumerate(scores.items())
    ]
    title = "Leaderboard: closed and open are means over tasks; right is % of scored questions"
    return Grid(title, ["run", "closed", "95%", "open", "95%", "right", "95%", *shown_counts], rows)


def _leaderboard_notes(scores: Mapping[str, RunScore]) -> Iterator[Paragraph]:
    if few := [name for name, run in scores.items() if 0 < run.videos < FEW_CLUSTERS]:
        text = (
            f"Intervals are unreliable with under {FEW_CLUSTERS} videos, as for {join_names(few)}."
        )
        yield Paragraph(text, "aside")
    if nameless := [name for name, run in scores.items() if run.n and not run.videos]:
        text = f"No videos are named in {join_names(nameless)}, so questions are resampled singly."
        yield Paragraph(text, "aside")
    if gaps := [f"{name} ({run.unanswered:,})" for name, run in scores.items() if run.unanswered]:
        text = f"Questions of the project that have no answer are left out: {join_names(gaps)}."
        yield Paragraph(text, "warning")
    largest = max(scores.values(), key=lambda run: run.n)
    fewer = [f"{name} has {run.n:,}" for name, run in scores.items() if run.n < largest.n]
    if fewer or largest.shared_questions < largest.n:
        sizes = join_names(fewer) if fewer else f"they share {largest.shared_questions:,}"
        yield Paragraph(
            f"The runs are not scored on the same questions: of {largest.n:,}, {sizes}. Their "
            "ranks allow for that, unless a run lacks just the answers that it would get wrong.",
            "warning",
        )
    for warning in small_task_warnings({task: one.n for task, one in largest.tasks.items()}):
        yield Paragraph(warning, "warning")


def cost_to_plot(runs: Collection[RunScore]) -> str | None:
    """Choose the cost that these runs' accuracy is plotted against, if they share one."""
    return next((cost for cost in _PLOTTED_COSTS if all(cost in run.costs for run in runs)), None)


def _accuracy_against_cost(scores: Mapping[str, RunScore]) -> Iterator[ScatterPlot]:
    cost = cost_to_plot(scores.values())
    if len(scores) < 2 or cost is None:
        return
    points = [
        PlotPoint.from_fraction(name, run.accuracy or 0, run.ci["accuracy"], run.costs[cost])
        for name, run in scores.items()
    ]
    yield ScatterPlot(f"Percent right against mean {cost}", points, f"mean {cost}")
