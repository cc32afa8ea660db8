"""Import another tool's results as a run, or as the repeats of one system."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from cfgtui.engine.formats.imports.merging import PREVIEW_ROWS, ImportReport
from cfgtui.engine.formats.imports.run_warnings import describe_row_mismatches, result_warnings
from cfgtui.engine.formats.readers import dialects
from cfgtui.engine.formats.readers.bad_rows import read_good_rows
from cfgtui.engine.formats.readers.columns import Columns, parse_maps
from cfgtui.engine.formats.readers.dialects.results import result_dialects
from cfgtui.engine.formats.readers.file_options import DEFAULT_FILE_OPTIONS, FileOptions
from cfgtui.engine.formats.readers.result_matching import (
    OptionOrder,
    ProjectQuestion,
    read_project_questions,
)
from cfgtui.engine.formats.readers.result_rows import ALIASES, ResultFile, read_answers
from cfgtui.engine.formats.readers.summary_rows import drop_summary_rows
from cfgtui.engine.results.mismatches import Mismatch
from cfgtui.store.dataset import changes
from cfgtui.store.dataset.changes import ChangeKind
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs, stored_results
from cfgtui.store.evaluation.runs import RunOrigin
from cfgtui.store.evaluation.staged_runs import ImportedAnswer, stage_runs
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import digest

T = TypeVar("T")

_NO_COLUMN = "@none"
"""A field that is mapped to this is not read, whatever columns the file has."""


@dataclass
class RunImport(ImportReport):
    """What an import of results did."""

    runs: list[str] = field(default_factory=list)
    """The names of the runs, one for each repeat."""
    added: int = 0
    unchanged: int = 0
    unmatched: list[str] = field(default_factory=list)
    """The keys whose question is not in the project."""
    mismatched: list[Mismatch] = field(default_factory=list)
    """The rows that are about another question than their key names. They are kept as stale."""
    statuses: dict[str, int] = field(default_factory=dict)
    """How many of the answers are scored, failed, unscored and so on."""
    unanswered: int = 0
    """How many of the project's questions have no row."""
    first: list[ImportedAnswer] = field(default_factory=list)
    """The first few answers, as they were read."""


def import_run(
    project: Project,
    path: Path,
    name: str,
    system: str | None = None,
    maps: Sequence[str] = (),
    *,
    format_name: str | None = None,
    file_options: FileOptions = DEFAULT_FILE_OPTIONS,
    dry_run: bool = False,
) -> RunImport:
    """Add all of the file's rows, or none if one is bad. Repeats become NAME, NAME-2 and so on."""
    db = project.db
    system = system or name
    report = RunImport()
    columns, order = _open_file(path, maps, [system, name], format_name, file_options)
    # The hash tells a second import of the same results from other results under the same name.
    content_hash = digest([row.values for row in columns.table.rows], sorted(maps))
    questions = read_project_questions(db)
    report.warnings += drop_summary_rows(columns, questions)
    file, report.skipped_rows = read_good_rows(
        [columns],
        lambda: read_answers(columns, questions, project.settings, order),
        skip=file_options.skip_bad_rows,
    )
    rows = file.rows
    if not file_options.skip_bad_rows:
        _require_mostly_matching(path, file, questions)
    repeats = _group_by_repeat(rows)
    report.runs = [name, *(f"{name}-{number}" for number in range(2, len(repeats) + 1))]

    statuses: Counter[str] = Counter()
    description = f"import run {path.name} as {name}"
    with (
        stage_runs(db, repeats) as publish,
        db.write(commit=not dry_run),
        changes.recording(db, ChangeKind.IMPORT, description, project.person) as change,
    ):
        for index, run_name in enumerate(report.runs):
            existing = runs.find(db, run_name)
            if existing is None:
                settings = {"file": path.name, "contents": content_hash}
                run = runs.add(db, run_name, system, RunOrigin.IMPORT, settings)
                publish(index, run.id)
                report.added += len(repeats[index])
            elif existing.settings.get("contents") == content_hash:
                report.unchanged += len(repeats[index])
            else:
                raise UserError(f"A run named {run_name!r} holds other results. Use a new --name.")
            statuses += stored_results.count_statuses(db, runs.get(db, run_name).id)

    report.change = None if dry_run else change.id
    report.add_file(columns)
    report.first = rows[:PREVIEW_ROWS]
    keys = dict.fromkeys(row.answer.question_key for row in rows)
    report.unmatched = [key for key in keys if key not in questions]
    report.unanswered = sum(not questions[key].archived for key in questions.keys() - keys)
    report.mismatched = file.mismatches
    report.statuses = dict(statuses)
    report.warnings += [*file.warnings, *result_warnings(columns, file, questions)]
    return report


def _open_file(
    path: Path,
    maps: Sequence[str],
    model_names: Sequence[str],
    format_name: str | None,
    file_options: FileOptions,
) -> tuple[Columns, OptionOrder | None]:
    """Match a file's columns to fields, and return the order of options that a map names."""
    mapping = parse_maps(maps, ALIASES)
    order = next((order for order in OptionOrder if mapping.get("options") == order), None)
    ignored = {name for name, column in mapping.items() if column == _NO_COLUMN}
    if order:
        ignored.add("options")
    if "reply_from_0" in mapping or "reply_from_1" in mapping:
        ignored.add("reply")  # Or it would take the column "answer" from the reference.

    def without_ignored(by_field: Mapping[str, T]) -> dict[str, T]:
        return {name: value for name, value in by_field.items() if name not in ignored}

    known_dialects = {
        name: replace(dialect, mapping=without_ignored(dialect.mapping))
        for name, dialect in result_dialects(model_names).items()
    }
    columns = dialects.read_columns(
        path,
        without_ignored(ALIASES),
        without_ignored(mapping),
        known_dialects,
        format_name,
        file_options=file_options,
    )
    return columns, order


def _require_mostly_matching(
    path: Path, file: ResultFile, questions: Mapping[str, ProjectQuestion]
) -> None:
    """If most rows differ from the project's questions, the others may agree only by chance."""
    checked = sum(row.answer.question_key in questions for row in file.rows)
    if len(file.mismatches) > checked / 2:
        raise UserError(
            f"{path}: {len(file.mismatches):,} of {checked:,} rows do not match the project's "
            f"question of the same key. {describe_row_mismatches(file.mismatches)} Nothing was "
            "imported. To score only the rows that match, add --skip-bad-rows."
        )


def _group_by_repeat(rows: Sequence[ImportedAnswer]) -> list[list[ImportedAnswer]]:
    by_repeat = defaultdict(list)
    for row in rows:
        by_repeat[row.repeat].append(row)
    return list(by_repeat.values())
