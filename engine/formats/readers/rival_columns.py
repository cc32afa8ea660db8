"""Refuse a table in which two columns could each hold a field, and say different things."""

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.maps import format_map
from cfgtui.engine.formats.readers.rows import normalize_name
from cfgtui.engine.video.names import bare_name, path_parts
from cfgtui.store.errors import UserError

_ROWS_SAMPLED = 20


def refuse_rival_columns(columns: Columns) -> None:
    """Raise a UserError that gives both maps, if a field's column was chosen by name alone.

    A rival has the same name but for its case and punctuation, as `videoID` beside `video_id`. For
    the video, it may also hold the names of files where the chosen column holds other names.
    """
    for field in columns.describe_sources():
        sources = columns.source_columns(field)
        if field in columns.mapping or not sources or sources == [field]:
            continue
        (chosen,) = sources
        wants_files = field == "video_name" and not _holds_video_files(columns, chosen)
        for rival in columns.unmatched:
            is_namesake = normalize_name(rival) == normalize_name(chosen)
            if not (is_namesake or (wants_files and _holds_video_files(columns, rival))):
                continue
            if difference := _first_difference(columns, chosen, rival):
                raise UserError(
                    f"{columns.table.path}: {field} could be {difference}. Say which, with "
                    f"{format_map(field, chosen)} or {format_map(field, rival)}"
                )


def _holds_video_files(columns: Columns, column: str) -> bool:
    cells = [row.values.get(column) for row in columns.table.rows[:_ROWS_SAMPLED]]
    return any(
        isinstance(cell, str) and path_parts(cell)[-1:] not in ((), (bare_name(cell),))
        for cell in cells
    )


def _first_difference(columns: Columns, first: str, second: str) -> str | None:
    for left, right in zip(columns.column_cells(first), columns.column_cells(second), strict=True):
        is_filled = left not in (None, "") and right not in (None, "")
        if is_filled and bare_name(str(left)) != bare_name(str(right)):
            return f"{first} ({left!r:.60}) or {second} ({right!r:.60})"
    return None
