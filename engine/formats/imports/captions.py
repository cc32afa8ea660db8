"""Import captions from CFG-Bench's caption.json, or from any table with its fields."""

from collections.abc import Sequence
from pathlib import Path

from cfgtui.engine.formats.imports.merging import ItemImport, ItemMerger
from cfgtui.engine.formats.readers.bad_rows import read_good_rows
from cfgtui.engine.formats.readers.columns import Aliases, Columns, parse_maps
from cfgtui.engine.formats.readers.dialects import PLAIN_TABLE, read_columns
from cfgtui.engine.formats.readers.dialects.questions import QUESTION_DIALECTS
from cfgtui.engine.formats.readers.file_options import DEFAULT_FILE_OPTIONS, FileOptions
from cfgtui.engine.formats.readers.keys import VIDEO_ALIASES
from cfgtui.engine.formats.readers.rival_columns import refuse_rival_columns
from cfgtui.engine.video.matching import VideoMatch, VideoNames
from cfgtui.store.authors import Author, Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import changes, items
from cfgtui.store.dataset.changes import ChangeKind
from cfgtui.store.dataset.content import Caption
from cfgtui.store.folder.project import Project

ALIASES: Aliases = {"video_name": VIDEO_ALIASES, "caption": ("caption_en", "annotations.caption")}
_DIALECTS = {name: QUESTION_DIALECTS[name] for name in ("label-studio", PLAIN_TABLE)}


def import_captions(
    project: Project,
    path: Path,
    maps: Sequence[str] = (),
    *,
    verified: bool = False,
    file_options: FileOptions = DEFAULT_FILE_OPTIONS,
    dry_run: bool = False,
    author: Author | None = None,
) -> ItemImport:
    """Add the file's captions: all of them, or none if one is bad."""
    db = project.db
    columns = read_columns(
        path, ALIASES, parse_maps(maps, ALIASES), _DIALECTS, file_options=file_options
    )
    _, skipped_rows = read_good_rows(
        [columns], lambda: _read_captions(db, columns), skip=file_options.skip_bad_rows
    )
    author = author or Author(Source.IMPORT, path.name)
    merger = ItemMerger(db, author, verified)

    description = f"import captions {path.name}"
    with (
        db.write(commit=not dry_run),
        changes.recording(db, ChangeKind.IMPORT, description, project.person) as change,
        merger.counting_verification(),
    ):
        # The videos are matched again, since someone may have added one in the meantime.
        video_names, text_by_name = _read_captions(db, columns)
        video_by_name = video_names.save()
        for name, text in text_by_name.items():
            video = video_by_name[name]
            caption = Caption(text)
            if video.archived:
                continue
            if existing := items.caption_of(db, video.id):
                merger.merge(existing, caption, video.name)
            else:
                item_id = items.add_caption(db, video.id, caption, author)
                merger.record_added(item_id, caption)
    merger.report.add_videos(video_names, video_by_name.values())
    merger.report.change = None if dry_run else change.id
    merger.report.skipped_rows = skipped_rows
    if columns.unmatched:  # A caption has no tags.
        columns.notes.append(f"Not read: {', '.join(columns.unmatched)}.")
        columns.ignore(columns.unmatched)
    if empty_rows := columns.texts("caption").count(""):
        columns.notes.append(f"Rows that were left out, as they have no caption: {empty_rows:,}.")
    merger.report.add_file(columns)
    return merger.report


def _read_captions(db: Database, columns: Columns) -> tuple[VideoNames, dict[str, str]]:
    """Match the rows' videos, and return each video's caption under one of the video's names."""
    columns.require("caption", "video_name")
    refuse_rival_columns(columns)
    # A table of questions repeats a video's caption in each row, and some videos have none.
    texts = columns.texts("caption", required=not columns.table.has_columns("question"))
    names = columns.texts("video_name", required=True)
    captioned = [index for index, text in enumerate(texts) if text]
    video_names = VideoNames(db, (names[index] for index in captioned))

    first_rows: dict[VideoMatch, int] = {}
    causes = {}
    for index in captioned:
        name = names[index]
        if name in video_names.problems:
            causes[index] = video_names.problems[name]
            continue
        first = first_rows.setdefault(video_names.matches[name], index)
        if texts[first] != texts[index]:
            location = columns.table.rows[first].location
            causes[index] = f"{name} already has a caption, in {location}"
    columns.reject_rows(causes)
    return video_names, {names[index]: texts[index] for index in first_rows.values()}
