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
from cfgtui.engine.video.names import VideoNames
from cfgtui.store.authors import Author, Source
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Caption
from cfgtui.store.errors import UserError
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
    row_indexes, skipped_rows = read_good_rows(
        [columns], lambda: _read_distinct_captions(columns), skip=file_options.skip_bad_rows
    )
    author = author or Author(Source.IMPORT, path.name)
    merger = ItemMerger(db, author, verified)

    caption_locations: dict[int, str] = {}
    with db.write(commit=not dry_run):
        video_names = VideoNames(db, (name for name, _ in row_indexes))
        for (name, text), index in row_indexes.items():
            try:
                video = video_names.resolve(name)
            except (ValueError, UserError) as error:
                raise columns.row_error(index, error) from error
            location = columns.table.rows[index].location
            first_location = caption_locations.setdefault(video.id, location)
            if first_location != location:
                cause = f"{video.name} already has a caption, in {first_location}"
                raise columns.row_error(index, cause)

            caption = Caption(text)
            if existing := items.caption_of(db, video.id):
                merger.merge(existing, caption, video.name)
            else:
                item_id = items.add_caption(db, video.id, caption, author)
                merger.record_added(item_id, caption)
    merger.report.missing_videos = video_names.missing_files()
    merger.report.skipped_rows = skipped_rows
    merger.report.add_file(columns)
    return merger.report


def _read_distinct_captions(columns: Columns) -> dict[tuple[str, str], int]:
    """Return each distinct pair of a video's name and a caption, with the index of its row."""
    columns.require("caption", "video_name")
    # A table of questions repeats a video's caption in each row, and some videos have none.
    texts = columns.texts("caption", required=not columns.table.has_columns("question"))
    names = columns.texts("video_name", required=True)
    return {(names[index], text): index for index, text in enumerate(texts) if text}
