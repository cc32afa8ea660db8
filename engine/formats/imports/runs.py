"""Import another tool's results as a run, or as the repeats of one system."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cfgtui.engine.formats.imports.merging import PREVIEW_ROWS, ImportReport
from cfgtui.engine.formats.readers import dialects
from cfgtui.engine.formats.readers.bad_rows import read_good_rows
from cfgtui.engine.formats.readers.columns import parse_maps
from cfgtui.engine.formats.readers.dialects.results import result_dialects
from cfgtui.engine.formats.readers.file_options import DEFAULT_FILE_OPTIONS, FileOptions
from cfgtui.engine.formats.readers.result_rows import ALIASES, read_answers
from cfgtui.store.dataset import items
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.runs import RunOrigin
from cfgtui.store.evaluation.staged_runs import ImportedAnswer, stage_runs
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import digest


@dataclass
class RunImport(ImportReport):
    """What an import of results did."""

    runs: list[str] = field(default_factory=list)
    """The names of the runs, one for each repeat."""
    added: int = 0
    unchanged: int = 0
    unmatched: list[str] = field(default_factory=list)
    """The keys whose question is not in the project."""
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
    known_dialects = result_dialects([system, name])
    mapping = parse_maps(maps, ALIASES)
    columns = dialects.read_columns(
        path, ALIASES, mapping, known_dialects, format_name, file_options=file_options
    )
    questions = {item.key: item.content for item in items.questions(db)}

    def read() -> list[ImportedAnswer]:
        report.warnings.clear()  # Those of an earlier attempt may be about rows that are gone.
        return read_answers(columns, questions, project.settings, report.warnings)

    rows, report.skipped_rows = read_good_rows([columns], read, skip=file_options.skip_bad_rows)
    repeats = _group_by_repeat(rows)
    report.runs = [name, *(f"{name}-{number}" for number in range(2, len(repeats) + 1))]

    # The hash tells a second import of the same results from other results under the same name.
    content_hash = digest([row.values for row in columns.table.rows], sorted(maps))
    with stage_runs(db, repeats) as publish, db.write(commit=not dry_run):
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

    report.add_file(columns)
    report.first = rows[:PREVIEW_ROWS]
    keys = dict.fromkeys(row.answer.question_key for row in rows)
    report.unmatched = [key for key in keys if key not in questions]
    empty_keys = [row.answer.question_key for row in rows if _has_no_result(row)]
    if empty_keys:
        report.warnings.append(
            f"Rows with neither a reply nor a grade, which stay unscored: {len(empty_keys)}, "
            f"the first being {empty_keys[0]!r}."
        )
    return report


def _group_by_repeat(rows: Sequence[ImportedAnswer]) -> list[list[ImportedAnswer]]:
    by_repeat = defaultdict(list)
    for row in rows:
        by_repeat[row.repeat].append(row)
    return list(by_repeat.values())


def _has_no_result(row: ImportedAnswer) -> bool:
    """Return whether a row has no reply, error or grade, like a spreadsheet's row of totals."""
    answer = row.answer
    return answer.outcome is Outcome.ANSWERED and answer.reply is None and row.judgment is None
