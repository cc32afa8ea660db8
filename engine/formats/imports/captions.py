"""Import captions: CFG-Bench's caption.json, or any table with its fields."""

from collections.abc import Sequence
from pathlib import Path

from cfgtui.engine.formats.imports.merging import ItemImport, ItemMerger
from cfgtui.engine.formats.readers.columns import Aliases, parse_map
from cfgtui.engine.formats.readers.dialects import PLAIN, QUESTION_DIALECTS, read_columns
from cfgtui.engine.formats.readers.keys import VIDEO_ALIASES
from cfgtui.engine.video.names import VideoNames
from cfgtui.store.authors import Author, Source
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Caption
from cfgtui.store.folder.project import Project

ALIASES: Aliases = {"video_name": VIDEO_ALIASES, "caption": ("caption_en", "annotations.caption")}
_DIALECTS = {name: QUESTION_DIALECTS[name] for name in ("label-studio", PLAIN)}


def import_captions(
    project: Project,
    path: Path,
    maps: Sequence[str] = (),
    *,
    verified: bool = False,
    dry_run: bool = False,
    by: Author | None = None,
) -> ItemImport:
    """Add the file's captions: all of them, or none if one is bad."""
    db = project.db
    columns = read_columns(path, ALIASES, parse_map(maps, ALIASES), _DIALECTS)
    columns.require("caption", "video_name")
    # A table of questions repeats a video's caption in each row, and some videos have none.
    texts = columns.texts("caption", required=not columns.table.has("question"))
    rows = zip(columns.table.rows, columns.texts("video_name", required=True), texts, strict=True)
    entries = list(
        {(name, text): (row, name, Caption(text)) for row, name, text in rows if text}.values()
    )

    merger = ItemMerger(db, by or Author(Source.IMPORT, path.name), verified)
    seen: dict[int, str] = {}
    with db.write(commit=not dry_run):
        names = VideoNames(db, (name for _, name, _ in entries))
        for row, name, caption in entries:
            with columns.at(row):
                video = names.resolve(name)
                if seen.setdefault(video.id, row.place) != row.place:
                    raise ValueError(f"{video.name} already has a caption, in {seen[video.id]}")
            if item := items.caption_of(db, video.id):
                merger.merge(item, caption, video.name)
            else:
                merger.added(items.add_caption(db, video.id, caption, merger.by), caption)
    merger.report.missing_videos = names.missing()
    merger.report.note(columns)
    return merger.report
