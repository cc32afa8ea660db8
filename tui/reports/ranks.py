"""The parts of `score` that compare runs: their ranks, who beats whom, and slices."""

from collections.abc import Iterator, Mapping

from cfgtui.engine.analysis.ranking import MIN_COVERAGE
from cfgtui.engine.analysis.score_records import RunScore
from cfgtui.tui.formatting import UNKNOWN, format_percent, join_names, pluralize
from cfgtui.tui.reports.blocks import Block, Grid, Paragraph


def format_rank(rank: tuple[int, int] | None) -> str:
    """Write a rank's interval, as in "2 to 4", or a dash for a run that is not ranked."""
    if rank is None:
        return UNKNOWN
    best, worst = rank
    return str(best) if best == worst else f"{best} to {worst}"


def ranking_blocks(scores: Mapping[str, RunScore]) -> Iterator[Block]:
    """List the ranked runs with a matrix of who surely beats whom, and name those set apart."""
    ranked = {name: run for name, run in scores.items() if run.rank}
    if len(ranked) > 1:
        numbers = {name: str(number) for number, name in enumerate(ranked, 1)}
        rows = [
            [
                f"{numbers[name]:>2} {name}",
                format_rank(run.rank),
                format_percent(run.shared_accuracy),
                *(_cell(name, other, scores) for other in ranked),
            ]
            for name, run in ranked.items()
        ]
        shared = pluralize(next(iter(ranked.values())).shared_questions, "question")
        yield Grid(
            f"Ranks, and percent right on the {shared} that all share",
            ["run", "rank", "right", *numbers.values()],
            rows,
        )
        if any(run.shared_questions < run.n for run in ranked.values()):
            yield Paragraph(
                "Each two runs are tested on all the questions that those two share. So the ranks "
                "need not follow the percentages, which are on fewer.",
                "aside",
            )
        yield Paragraph(
            "> means that the row's run is surely right more often than the column's, and < less "
            "often. All the ranks hold at once with 95% confidence, for these runs and as their "
            "answers were graded.",
            "aside",
        )
    if apart := [f"{name} ({run.n:,})" for name, run in scores.items() if not run.rank]:
        yield Paragraph(
            f"Set apart, as scored on under {MIN_COVERAGE:.0%} as many questions as the largest "
            f"run: {join_names(apart)}.",
            "warning",
        )


def slices_grid(column: str, slices: Mapping[str, Mapping[str, RunScore]], runs: list[str]) -> Grid:
    """Give each run's accuracy and rank on each slice."""
    rows = [
        [
            value,
            f"{max(run.n for run in scores.values()):,}",
            *(
                f"{format_percent(scores[name].accuracy)} ({format_rank(scores[name].rank)})"
                for name in runs
            ),
        ]
        for value, scores in slices.items()
    ]
    return Grid(
        f"Percent right by {column}, with the rank within each slice", [column, "n", *runs], rows
    )


def _cell(name: str, other: str, scores: Mapping[str, RunScore]) -> str:
    if name == other:
        return ""
    return ">" if other in scores[name].beats else "<" if name in scores[other].beats else "·"
