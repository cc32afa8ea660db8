"""The report of a sweep: its runs' scores, and how they follow the frames and the cost."""

from collections.abc import Iterator, Mapping, Sequence

from cfgtui.engine.analysis.score_records import RunScore
from cfgtui.engine.services.requests import RunRequest
from cfgtui.store.folder.settings import Settings
from cfgtui.tui.reports.blocks import Block, Paragraph, PlotPoint, ScatterPlot
from cfgtui.tui.reports.scores import cost_to_plot, leaderboard_blocks


def sweep_document(
    name: str, runs: Sequence[RunRequest], scores: Mapping[str, RunScore], settings: Settings
) -> list[Block]:
    """Lay out the leaderboard of the sweep's runs, and its plots."""
    blocks = [Paragraph(f"The sweep {name}", "title"), *leaderboard_blocks(scores, settings)]
    if any(score.unscored for score in scores.values()):
        text = "Open answers are left out until `cfgtui judge` has judged these runs. "
        text += "Then give this command again."
        blocks.append(Paragraph(text, "warning"))
    return [*blocks, *_plots([run for run in runs if scores[run.name].n], scores)]


def _plots(runs: Sequence[RunRequest], scores: Mapping[str, RunScore]) -> Iterator[ScatterPlot]:
    if not runs:
        return
    amounts = {"frames": [float(run.frames or 0) for run in runs]}
    if cost := cost_to_plot([scores[run.name] for run in runs]):
        amounts[f"mean {cost}"] = [scores[run.name].costs[cost] for run in runs]
    for label, values in amounts.items():
        points = [
            PlotPoint.from_fraction(
                run.name, scores[run.name].accuracy or 0, scores[run.name].ci["accuracy"], value
            )
            for run, value in zip(runs, values, strict=True)
        ]
        series = [
            f"{run.model}, {run.max_pixels:,} pixels" if run.max_pixels else str(run.model)
            for run in runs
        ]
        yield ScatterPlot(f"Percent right against {label}", points, label, series)
