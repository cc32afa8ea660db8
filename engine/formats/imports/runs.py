"""Import another tool's results as a run, or as the repeats of one system."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cfgtui.engine.formats.imports.merging import ImportReport
from cfgtui.engine.formats.readers import dialects
from cfgtui.engine.formats.readers.columns import parse_map
from cfgtui.engine.formats.readers.result_rows import ALIASES, read_answers
from cfgtui.store.dataset import items
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.runs import RunOrigin
from cfgtui.store.evaluation.staged_runs import ImportedAnswer, stage_runs
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import digest

_SHOWN = 3


@dataclass
class RunImport(ImportReport):
    runs: list[str] = field(default_factory=list)
    added: int = 0
    unchanged: int = 0
    unmatched: list[str] = field(default_factory=list)
    """The keys whose question the project does not hold."""
    first: list[ImportedAnswer] = field(default_factory=list)


def import_run(
    project: Project,
    path: Path,
    name: str,
    system: str | None = None,
    maps: Sequence[str] = (),
    *,
    format_name: str | None = None,
    dry_run: bool = False,
) -> RunImport:
    """Add all of the file's rows, or none if one is bad. Repeats become NAME, NAME-2 and so on."""
    db, report = project.db, RunImport()
    known_dialects = dialects.result_dialects([system or name, name])
    columns = dialects.read_columns(
        path, ALIASES, parse_map(maps, ALIASES), known_dialects, format_name
    )
    known = {item.key: item.content for item in items.questions(db)}
    entries = read_answers(columns, known, project.settings, report.warnings)
    contents = digest([row.values for row in columns.table.rows], sorted(maps))
    by_repeat = defaultdict(list)
    for entry in entries:
        by_repeat[entry.repeat].append(entry)
    report.runs = [name, *(f"{name}-{number + 1}" for number in range(1, len(by_repeat)))]

    parts = list(by_repeat.values())
    with stage_runs(db, parts) as publish, db.write(commit=not dry_run):
        for part, (its_name, its) in enumerate(zip(report.runs, parts, strict=True)):
            if run := runs.find(db, its_name):
                if run.settings.get("contents") != contents:
                    raise UserError(
                        f"A run named {its_name!r} holds other results. Use a new --name."
                    )
                report.unchanged += len(its)
                continue
            source = {"file": path.name, "contents": contents}
            publish(part, runs.add(db, its_name, system or name, RunOrigin.IMPORT, source).id)
            report.added += len(its)
    report.note(columns)
    report.first = entries[:_SHOWN]
    keys = dict.fromkeys(entry.answer.question_key for entry in entries)
    report.unmatched = [key for key in keys if key not in known]
    if hollow := [entry.answer.question_key for entry in entries if _is_hollow(entry)]:
        report.warnings.append(
            f"Rows with neither a reply nor a grade, which stay unscored: {len(hollow)}, "
            f"the first being {hollow[0]!r}."
        )
    return report


def _is_hollow(entry: ImportedAnswer) -> bool:
    """As a spreadsheet's row of totals is."""
    answer = entry.answer
    return answer.outcome is Outcome.ANSWERED and answer.reply is None and entry.judgment is None
