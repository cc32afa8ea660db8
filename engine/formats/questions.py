"""Import questions: CFG-Bench's qa_pairs.json, or any table with its fields."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cfgtui.engine.formats.columns import Aliases, Columns, parse_map, read_for
from cfgtui.engine.formats.merging import ItemImport, Merger
from cfgtui.engine.formats.options import Options, right_options
from cfgtui.engine.formats.tables import Row
from cfgtui.engine.video.names import VideoNames
from cfgtui.store import items
from cfgtui.store.authors import Author, Source
from cfgtui.store.content import Question
from cfgtui.store.project import Project
from cfgtui.store.settings import Form, Settings
from cfgtui.store.staging import staged

NO_TASK = "other"
KEY_ALIASES = ("question_id", "key", "id")
VIDEO_ALIASES = ("video", "video_id", "video_path", "path")

ALIASES: Aliases = {
    "question_key": KEY_ALIASES,
    "video_name": VIDEO_ALIASES,
    "task_type": ("task",),
    "question": (),
    "options": ("choices", "candidates"),
    "correct_answer": ("answer", "reference"),
    "gated": (),
    "false_premise": (),
    "really": (),
    "clip_start": ("start",),
    "clip_end": ("end",),
}
_NOT_TAGS = ("evaluation", "state")  # in CFG-Bench's result files and in our own exports


@dataclass(frozen=True)
class _Entry:
    columns: Columns
    row: Row
    key: str
    video: str
    question: Question


def key_of(columns: Columns, row: Row) -> str:
    """Without a key, CFG-Bench knows an item by its video and its question."""
    if key := columns.text(row, "question_key"):
        return key
    video, question = columns.text(row, "video_name"), columns.text(row, "question")
    if not (video and question):
        raise ValueError("question_key: it is empty")
    return f"{video}||{question}"


def refuse_repeat(seen: dict[str, str], key: str, place: str) -> None:
    if key in seen:
        raise ValueError(
            f"the key {key!r} repeats {seen[key]}. Remove one, or join columns into a key "
            "with --map question_key=A+B"
        )
    seen[key] = place


def import_questions(
    project: Project,
    paths: Sequence[Path],
    maps: Sequence[str] = (),
    *,
    verified: bool = False,
    dry_run: bool = False,
    by: Author | None = None,
) -> ItemImport:
    """Add the files' questions: all of them, or none if one is bad."""
    db = project.db
    mapping = parse_map(maps, ALIASES)
    files = [Columns(read_for(path, ALIASES, mapping), ALIASES, mapping) for path in paths]
    entries = [entry for columns in files for entry in _entries(columns, project.settings)]
    by = by or Author(Source.IMPORT, ", ".join(path.name for path in paths))
    merger = Merger(db, by, verified)
    seen: dict[str, str] = {}
    first_on_video: dict[str, _Entry] = {}
    for entry in entries:
        with entry.columns.at(entry.row):
            refuse_repeat(seen, entry.key, f"{entry.columns.table.path.name}, {entry.row.place}")
        first_on_video.setdefault(entry.video, entry)
    existing = {item.key: item for item in items.questions(db)}
    new = ((e.key, e.video, e.question) for e in entries if e.key not in existing)
    with staged(db, new, by) as additions, db.write(commit=not dry_run):
        names, video_ids = VideoNames(db, first_on_video), {}
        for name, entry in first_on_video.items():
            with entry.columns.at(entry.row):
                video_ids[name] = names.resolve(name).id
        for entry in entries:
            if item := existing.get(entry.key):
                if item.video_id != video_ids[entry.video]:
                    with entry.columns.at(entry.row):
                        raise ValueError(
                            f"the key {entry.key!r} belongs to a question on another video"
                        )
                merger.merge(item, entry.question, entry.key)
        merger.report.added = additions.publish(video_ids, verified=verified)

    report = merger.report
    report.missing_videos = names.missing()
    report.columns = {str(columns.table.path): columns.how_read() for columns in files}
    if bare := sum(e.question.gated and not e.question.false_premise for e in entries):
        report.warnings.append(
            f"Gated questions that record no false premise: {bare}. "
            "The judge will work from the caption."
        )
    return report


def _entries(columns: Columns, settings: Settings) -> list[_Entry]:
    columns.require("question", "video_name", "correct_answer")
    columns.others = [column for column in columns.others if column not in _NOT_TAGS]
    options = Options(columns)
    entries = []
    for row in columns.table.rows:
        with columns.at(row):
            question = _question(columns, row, options.of(row), settings)
            video = columns.text(row, "video_name", required=True)
            entries.append(_Entry(columns, row, key_of(columns, row), video, question))
    closed = [(e.row, e.question.options, e.question.answer) for e in entries if e.question.closed]
    right = iter(right_options(columns, closed))
    return [
        replace(e, question=replace(e.question, answer=next(right))) if e.question.closed else e
        for e in entries
    ]


def _question(columns: Columns, row: Row, options: tuple[str, ...], settings: Settings) -> Question:
    task = settings.task_code(columns.text(row, "task_type") or NO_TASK)
    gated = columns.flag(row, "gated")
    if gated and options:
        raise ValueError("only an open question can be gated")
    start, end = columns.number(row, "clip_start"), columns.number(row, "clip_end")
    if (start is not None or end is not None) and (end is None or end <= (start or 0)):
        raise ValueError("the clip must end after it starts")
    return Question(
        task=task,
        text=columns.text(row, "question", required=True),
        answer=columns.text(row, "correct_answer", required=True),
        options=options,
        gated=not options and settings.form_of(task) is Form.GATED if gated is None else gated,
        false_premise=columns.text(row, "false_premise"),
        really=columns.text(row, "really"),
        clip=None if end is None else (start or 0.0, end),
        tags=columns.tags(row),
    )
