"""Find where a run fails, or where it fails more than another, and count its failure modes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from cfgtui.engine.analysis.pairs import RECORDING_COLUMN, clusters_of
from cfgtui.engine.analysis.weaknesses import Feature, find_weaknesses
from cfgtui.engine.analysis.words import words_and_pairs
from cfgtui.engine.results.auditing import mismatches_between
from cfgtui.engine.results.run_lookup import find_run
from cfgtui.engine.results.tables import keep_verified, read_runs, tag_names
from cfgtui.store.authors import Source
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import failure_labels
from cfgtui.store.evaluation.runs import Run, list_all
from cfgtui.store.folder.project import Project

_COLUMNS = (
    *("question_key", "video_name", "task_type", "question_state", "status", "correct"),
    *("tags", "question", "reference"),
)
_EXAMPLES = 3


@dataclass(frozen=True)
class Weakness:
    """A word, a phrase, a tag or a task on which the run, or B against A, fails too often."""

    place: str
    """Where it stands: "question", "reference", "tag" or "task"."""
    text: str
    questions: int
    accuracy: dict[str, float]
    """Each run's accuracy on these questions."""
    accuracy_elsewhere: dict[str, float]
    p: float
    """Corrected for the whole search."""
    examples: list[str]
    """The keys of a few of the failures."""


@dataclass(frozen=True)
class FailureModes:
    """How many of a run's wrong answers have each failure mode."""

    wrong: int
    by_people: dict[str, int]
    by_models: dict[str, int]
    """These answers are model-labelled."""
    models: list[str]


@dataclass(frozen=True)
class Failures:
    """Where and how one run, or two, fail."""

    runs: list[str]
    questions: int
    findings: list[Weakness]
    modes: dict[str, FailureModes]
    seed: int
    other_repeats: list[str]
    """The further runs of the same systems, which were not searched."""


def failures(
    project: Project, run: str, other: str | None = None, *, verified: bool = False, seed: int = 0
) -> Failures:
    """Search a run's failures or, with `other`, where that loses ground against `run`."""
    with project.db.read():
        runs = [find_run(project, name) for name in dict.fromkeys([run, other or run])]
        tables = [
            keep_verified(read_runs(project, [one], _COLUMNS), verified=verified).filter(
                status="scored"
            )
            for one in runs
        ]
        modes = {
            one.name: _count_modes(project, one, table)
            for one, table in zip(runs, tables, strict=True)
        }
        mismatched = [one.question_key for one in mismatches_between(project, [runs])]
    shared = pl.col("question_key").is_in(tables[0]["question_key"].implode()) & ~pl.col(
        "question_key"
    ).is_in(mismatched)
    questions = tables[-1].filter(shared).sort("question_key")
    if questions.is_empty():
        raise UserError(f"No question is scored for {' and '.join(modes)}.")
    keys = questions["question_key"]
    correct = {
        one.name: keys.to_frame()
        .join(table, "question_key", maintain_order="left")["correct"]
        .to_numpy()
        .astype(float)
        for one, table in zip(runs, tables, strict=True)
    }
    baseline = correct[runs[0].name] if len(runs) > 1 else 1
    failed = baseline - correct[runs[-1].name]
    tasks = questions["task_type"].cast(pl.String).to_list()
    findings = []
    for finding in find_weaknesses(
        failed, _features(questions), tasks, clusters_of(questions).to_list(), seed
    ):
        rows = finding.rows
        findings.append(
            Weakness(
                *finding.feature,
                questions=len(rows),
                accuracy={name: float(values[rows].mean()) for name, values in correct.items()},
                accuracy_elsewhere={
                    name: float(values.sum() - values[rows].sum()) / (len(values) - len(rows))
                    for name, values in correct.items()
                },
                p=finding.p,
                examples=keys.gather(rows[failed[rows] > 0][:_EXAMPLES]).to_list(),
            )
        )
    systems = {one.system for one in runs}
    repeats = [one.name for one in list_all(project.db) if one.system in systems]
    other_repeats = [name for name in repeats if name not in modes]
    return Failures(list(modes), questions.height, findings, modes, seed, other_repeats)


def _features(questions: pl.DataFrame) -> Sequence[set[Feature]]:
    tags = [name for name in tag_names(questions) if name != RECORDING_COLUMN]
    return [
        {
            *(
                Feature(place, text)
                for place in ("question", "reference")
                for text in words_and_pairs(row[place] or "")
            ),
            *(Feature("tag", _tag_text(name, row[name])) for name in tags if row[name] is not None),
        }
        for row in questions.iter_rows(named=True)
    ]


def _tag_text(name: str, value: object) -> str:
    text = f"{value:g}" if isinstance(value, float) else str(value)
    return f"{name}={text}" if text else name


def _count_modes(project: Project, run: Run, scored: pl.DataFrame) -> FailureModes:
    wrong = set(scored.filter(~pl.col("correct"))["question_key"])
    labels = [
        label for key, label in failure_labels.of_run(project.db, run.id).items() if key in wrong
    ]

    def count(source: Source) -> dict[str, int]:
        modes = (label.mode or "other" for label in labels if label.author.source is source)
        return dict(Counter(modes).most_common())

    models = sorted({label.author.name for label in labels if label.author.source is Source.MODEL})
    return FailureModes(len(wrong), count(Source.PERSON), count(Source.MODEL), models)
