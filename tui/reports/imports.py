"""Describe how an import read its files."""

from textwrap import shorten

from cfgtui.engine.formats.imports.merging import ImportReport
from cfgtui.engine.formats.readers.rows import describe_bad_rows
from cfgtui.tui.formatting import join_names, pluralize

_MAX_PREVIEW_CHARACTERS = 150
_MAX_TAGS_LISTED = 40
DRY_RUN_PREFIX = "Dry run. "
DRY_RUN_FOOTER = "\nThis was a dry run; nothing was changed."


def columns_summary(report: ImportReport) -> str:
    """Say each file's format, columns, tags, sheet and encoding, the skipped rows, and the undo."""
    lines = []
    for path, columns in report.columns.items():
        fields = [
            field if field == column else f"{field} (from {column})"
            for field, column in columns.items()
        ]
        line = f"Read {path} as {report.formats[path]}: {', '.join(fields)}."
        if report.tags[path]:
            line += f" Tags: {join_names(report.tags[path], _MAX_TAGS_LISTED)}."
        lines.append(" ".join([line, *report.notes[path]]))
    lines += [f"Read the sheet {sheet!r} of {path}." for path, sheet in report.sheets.items()]
    lines += [f"Decoded {path} as {name}." for path, name in report.encodings.items()]
    if report.skipped_rows:
        lines.append(f"Skipped {pluralize(len(report.skipped_rows), 'bad row')}:")
        lines.append(describe_bad_rows(report.skipped_rows))
    if report.change:
        lines.append(f"`cfgtui undo {report.change}` takes this import back.")
    return "\n".join(lines)


def shorten_preview(text: str) -> str:
    """Cut a text to the length that a dry run's preview shows."""
    return shorten(text, _MAX_PREVIEW_CHARACTERS, placeholder=" …")
