"""Measure what can be scored without watching, and which tasks need the video and its order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cfgtui.engine.analysis.audit_records import Accuracy
from cfgtui.engine.analysis.resampling import SIGNIFICANCE_LEVEL, Floats
from cfgtui.engine.analysis.shortcuts import TaskShortcuts, credits_by_shortcut, score_shortcuts
from cfgtui.engine.results.ablations import ablation_of, full_run_for
from cfgtui.engine.results.run_lookup import RUN_PREFIX, find_run
from cfgtui.engine.services.audits import audit
from cfgtui.store.dataset import items, videos
from cfgtui.store.dataset.content import Question
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.runs import Run
from cfgtui.store.folder.project import Project


@dataclass(frozen=True)
class Giveaway:
    """A question, and the shortcuts that pick its right option and no other."""

    question_key: str
    task_type: str
    shortcuts: list[str]


@dataclass(frozen=True)
class TaskAblation:
    """A task's accuracy with the video, as A, and under an ablation, as B."""

    n: float
    accuracy: Accuracy
    needed: bool
    """Whether the loss is more than chance explains, after Holm's correction over the tasks."""


@dataclass(frozen=True)
class AblationResult:
    """What a run loses against the one that saw the video."""

    run: str
    ablation: str
    full_run: str
    tasks: dict[str, TaskAblation]


@dataclass(frozen=True)
class Shortcuts:
    """All that a benchmark gives away."""

    tasks: dict[str, TaskShortcuts]
    giveaways: list[Giveaway]
    ablations: list[AblationResult]
    notes: list[str]


def shortcuts(
    project: Project,
    *,
    full: str | None = None,
    ablated: Sequence[str] = (),
    verified: bool = False,
    limit: int = 10,
) -> Shortcuts:
    """Test the closed questions, and compare the ablated runs with those that saw the video.

    The engine's runs are matched by their settings. Name others in `ablated` and `full`.
    """
    questions = [
        item
        for item in items.questions(project.db)
        if (item.state is ItemState.VERIFIED if verified else item.state.live)
        and len(item.content.options) > 1
        and item.content.position is not None
    ]
    results, notes = [], []
    for run, full_run in _pairs_of_runs(project, full, ablated):
        if full_run:
            results.append(_compare(project, full_run, run, verified=verified))
        else:
            notes.append(f"No run is like {run.name} but with the video. Name one with --full.")
    if not questions:
        if not results:
            noun = "verified closed question" if verified else "closed question"
            raise UserError(
                f"The project has no {noun}, and no ablated run to compare. Results add no "
                "questions; `cfgtui import qa` does."
            )
        return Shortcuts({}, [], results, notes)

    recordings = videos.recording_keys(project.db)
    contents = [item.content for item in questions]
    clusters = [recordings[item.video_id] for item in questions]
    credits = credits_by_shortcut(contents, clusters)
    tasks = score_shortcuts(contents, clusters, credits)
    return Shortcuts(tasks, _giveaways(questions, credits, tasks)[:limit], results, notes)


def _giveaways(
    questions: Sequence[Item[Question]],
    credits: Mapping[str, Floats],
    tasks: Mapping[str, TaskShortcuts],
) -> list[Giveaway]:
    """List the questions that most shortcuts solve. Those that raised an alarm come first."""
    found = [
        Giveaway(item.key, item.content.task, solved)
        for row, item in enumerate(questions)
        if (solved := [name for name, earned in credits.items() if earned[row] == 1])
    ]

    def strength(giveaway: Giveaway) -> tuple[int, int]:
        scores = tasks[giveaway.task_type].shortcuts
        return sum(scores[name].alarm for name in giveaway.shortcuts), len(giveaway.shortcuts)

    return sorted(found, key=strength, reverse=True)


def _pairs_of_runs(
    project: Project, full: str | None, ablated: Sequence[str]
) -> Iterator[tuple[Run, Run | None]]:
    all_runs = runs.list_all(project.db)
    named = [find_run(project, name) for name in dict.fromkeys(ablated)]
    full_run = find_run(project, full) if full else None
    for run in named or filter(ablation_of, all_runs):
        yield run, full_run or (full_run_for(run, all_runs) if ablation_of(run) else None)


def _compare(project: Project, full: Run, ablated: Run, *, verified: bool) -> AblationResult:
    report = audit(project, RUN_PREFIX + full.name, RUN_PREFIX + ablated.name, verified=verified)
    tasks = {}
    for task, figures in report.slices.get("task_type", {}).items():
        is_sure = figures.p_holm is not None and figures.p_holm < SIGNIFICANCE_LEVEL
        needed = is_sure and (figures.accuracy.delta or 0) < 0
        tasks[task] = TaskAblation(figures.n, figures.accuracy, needed)
    return AblationResult(ablated.name, ablation_of(ablated) or "its ablation", full.name, tasks)
