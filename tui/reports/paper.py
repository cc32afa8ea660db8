"""What goes into a paper: the table of results, and a paragraph of methods."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from cfgtui.engine.analysis.resampling import RESAMPLES
from cfgtui.engine.analysis.score_records import CorrectedFigure, RunScore
from cfgtui.store.evaluation.judgments import UNNAMED_JUDGE
from cfgtui.store.folder.settings import Settings
from cfgtui.tui.formatting import pluralize
from cfgtui.tui.reports.blocks import Grid, Paragraph


@dataclass(frozen=True)
class _Column:
    tier: str
    heading: str
    figure: Callable[[RunScore], float | None]
    is_percent: bool

    def format(self, figure: float | None) -> str:
        if figure is None:
            return "--"
        return f"{100 * figure:.1f}" if self.is_percent else f"{figure:.2f}"


def results_table(scores: Mapping[str, RunScore], settings: Settings) -> Grid:
    """Make the table with a row for each run, the tasks under their tiers, and the best in bold.

    Runs that are set apart from the ranking are marked, and are never the best.
    """
    runs = list(scores.values())
    columns = [
        one for one in _columns(runs, settings) if any(one.figure(run) is not None for run in runs)
    ]
    rows = [[name if run.rank else f"{name}†"] for name, run in scores.items()]
    best = set()
    for position, column in enumerate(columns, 1):
        figures = [column.figure(run) for run in runs]
        for row, figure in zip(rows, figures, strict=True):
            row.append(column.format(figure))
        rivals = {
            number: float(row[position])
            for number, row in enumerate(rows)
            if runs[number].rank and figures[number] is not None
        }
        if len(set(rivals.values())) > 1:
            best |= {
                (number, position)
                for number, value in rivals.items()
                if value == max(rivals.values())
            }
    title = (
        "Closed tasks give the percentage right, and open tasks a score from 0 to 10. Closed and "
        "Open are means over tasks. The highest figure in each column is bold, whether or not its "
        "lead is significant."
    )
    if any(map(_sound_corrections, runs)):
        title += (
            " The corrected figures estimate people's grades from their blind marks, and Right is "
            "the percentage over the questions of all tasks."
        )
    if not all(run.rank for run in runs):
        title += " † was scored on far fewer questions."
    headings = ["Model", *(column.heading for column in columns)]
    return Grid(title, headings, rows, groups=["", *(column.tier for column in columns)], bold=best)


def _columns(runs: list[RunScore], settings: Settings) -> Iterator[_Column]:
    tier_of = settings.tier_of_task
    for task in settings.sort_tasks(task for run in runs for task in run.tasks):
        names = [
            name
            for name in ("closed_accuracy", "score")
            if any(_task_figure(task, name, run) is not None for run in runs)
        ]
        for name in names or ["accuracy"]:
            is_percent = name != "score"
            heading = f"{task} (%)" if is_percent and names != ["closed_accuracy"] else task
            yield _Column(
                tier_of.get(task, ""), heading, partial(_task_figure, task, name), is_percent
            )
    yield _Column("Mean", "Closed", lambda run: run.closed, is_percent=True)
    yield _Column("Mean", "Open", lambda run: run.open, is_percent=False)
    yield _Column("Corrected", "Right", partial(_corrected, "accuracy"), is_percent=True)
    yield _Column("Corrected", "Open", partial(_corrected, "open"), is_percent=False)


def _corrected(name: str, run: RunScore) -> float | None:
    figure = _sound_corrections(run).get(name)
    return figure.value if figure else None


def _sound_corrections(run: RunScore) -> dict[str, CorrectedFigure]:
    """Leave out the figures whose marks are no random sample, which must not reach a paper."""
    return {name: figure for name, figure in run.corrected.items() if not figure.unsampled}


def _task_figure(task: str, name: str, run: RunScore) -> float | None:
    return getattr(run.tasks.get(task), name, None)


def methods_paragraph(scores: Mapping[str, RunScore], settings: Settings, seed: int) -> Paragraph:
    """Write how the figures were made. What the project does not know stands in brackets."""
    return Paragraph(" ".join(_methods_sentences(scores, settings, seed)))


def _methods_sentences(
    scores: Mapping[str, RunScore], settings: Settings, seed: int
) -> Iterator[str]:
    runs = list(scores.values())
    largest = max(runs, key=lambda run: run.n)
    amount = "" if all(run.n == largest.n for run in runs) else "up to "
    about = f" about {pluralize(largest.videos, 'video')}" if largest.videos else ""
    yield (
        f"We evaluate {pluralize(len(runs), 'run')} on {amount}{pluralize(largest.n, 'question')}"
        f"{about}, in {pluralize(len(largest.tasks), 'task')}."
    )
    if largest.unverified:
        yield f"Of these questions, {largest.unverified:,} were not verified."
    for name, run in scores.items():
        if run.unanswered:
            yield f"{name} has no answer to {run.unanswered:,} of the benchmark's questions."
    names_by_setup: dict[str, list[str]] = {}
    for name, run in scores.items():
        names_by_setup.setdefault(_describe_setup(run), []).append(name)
    for setup, names in names_by_setup.items():
        yield f"{', '.join(names)}: {setup}."
    if any(run.closed is not None and not run.description.source for run in runs):
        yield "A closed question is right when the reply names the reference option."
    if judges := sorted({judge for run in runs for judge in run.judges}):
        names_of_judges = ("[name the judge]" if one == UNNAMED_JUDGE else one for one in judges)
        yield f"Open answers were graded by {' and '.join(names_of_judges)}."
        if any(task.correctness is not None for run in runs for task in run.tasks.values()):
            yield (
                f"They are right if their correctness reaches {settings.pass_mark:g} of 10, and "
                "their score is the mean of correctness and detailedness."
            )
        if any(task.gate_pass_rate is not None for run in runs for task in run.tasks.values()):
            rule = "does not reject" if settings.gate_rule == "explicit" else "goes along with"
            yield f"An answer that {rule} a question's false premise scores 0."
        corrections = [_sound_corrections(run).get("accuracy") for run in runs]
        marks = sum(figure.marks for figure in corrections if figure)
        if marks:
            yield (
                f"Figures that are called corrected use prediction-powered inference on {marks:,} "
                "answers that people marked blind; the others are the judge's."
            )
        else:
            yield "These grades were not corrected by people's marks."
    if count := sum(run.cut_off + run.no_choice for run in runs):
        yield f"Replies that were cut off or named no option ({count:,} in all) count as wrong."
    if count := sum(run.failed + run.content_filtered + run.unscored + run.stale for run in runs):
        answers = f"Answers that failed, were withheld or had no current grade ({count:,} in all)"
        yield f"{answers} are left out."
    units = "whole videos" if largest.videos else "single questions"
    yield f"Intervals are at 95%, from {RESAMPLES:,} bootstrap resamples of {units} (seed {seed})."
    if sum(bool(run.rank) for run in runs) > 1:
        yield (
            f"Ranks come from paired tests on shared questions, with {units} as the units and a "
            "Romano-Wolf correction over all pairs of runs."
        )


def _describe_setup(run: RunScore) -> str:
    setup = run.description
    if setup.source == "people":
        return "answered by people"
    if setup.source:
        return "results made elsewhere [state the model, its frames, its prompt and its grading]"
    text = (
        f"{setup.model}, frames: {setup.frames}, each of at most {setup.pixels} pixels, views: "
        f"{setup.views}, the {setup.protocol} protocol, {setup.decoding}"
    )
    return text if setup.agent == "no" else f"{text}, as an agent with {setup.agent}"
