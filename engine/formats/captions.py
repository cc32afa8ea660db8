"""Import captions: CFG-Bench's caption.json, or any table with its fields."""

from collections.abc import Sequence
from pathlib import Path

from cfgtui.engine.formats.columns import Aliases, Columns, parse_map, read_for
from cfgtui.engine.formats.merging import ItemImport, Merger
from cfgtui.engine.formats.questions import VIDEO_ALIASES
from cfgtui.engine.video.names import VideoNames
from cfgtui.store import items
from cfgtui.store.authors import Author, Source
from cfgtui.store.content import Caption
from cfgtui.store.project import Project

ALIASES: Aliases = {"video_name": VIDEO_ALIASES, "caption": ("caption_en", "annotations.caption")}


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
    mapping = parse_map(maps, ALIASES)
    columns = Columns(read_for(path, ALIASES, mapping), ALIASES, mapping)
    columns.require("caption", "video_name")
    entries = []
    for row in columns.table.rows:
        with columns.at(row):
            name = columns.text(row, "video_name", required=True)
            entries.append((row, name, Caption(columns.text(row, "caption", required=True))))

    merger = Merger(db, by or Author(Source.IMPORT, path.name), verified)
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
    merger.report.columns = {str(path): columns.how_read()}
    return merger.report
