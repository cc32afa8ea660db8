"""Write files atomically, and encode CSV, JSON and Markdown so that users' text stays text."""

import csv
import io
import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from cfgtui.store import permissions
from cfgtui.store.errors import UserError
from cfgtui.store.folder.staging import errors_naming, staging_folder

# Leading apostrophes match too, so that text which already has one survives a round trip.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_UNICODE_LINE_BREAK = re.compile("[\x85\u2028\u2029]")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_<>|&#~$]|\](?=[(\[:])")


def write_atomically(files: Mapping[Path, bytes | Path], remove: Iterable[Path] = ()) -> None:
    """Write each path's bytes, or copy a file to it. None is replaced until all are written.

    For a path that a user gave, call `check_outputs` first.
    """
    for path in files:
        if path.is_dir():
            raise UserError(f"{path} is a folder. Give a file's name.")
        if path.exists() and not path.is_file():
            raise UserError(f"{path} is a device or a pipe. Give a file's name.")
    staging: dict[Path, Path] = {}
    staged: dict[Path, Path] = {}
    with ExitStack() as stack:
        for path, data in files.items():
            target = Path(os.path.realpath(path))  # A symbolic link stays one.
            with errors_naming(path):
                if target.parent not in staging:
                    staging[target.parent] = stack.enter_context(staging_folder(target.parent))
                staged[target] = staging[target.parent] / target.name
                if isinstance(data, Path):
                    shutil.copyfile(data, staged[target])
                else:
                    staged[target].write_bytes(data)
                permissions.inherit_group_access(staged[target])
        for path in remove:
            path.unlink(missing_ok=True)
        for target, copy in staged.items():
            with errors_naming(target):
                copy.replace(target)


def to_csv(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Encode a table as CSV.

    Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(_escape_formula, headings))
    writer.writerows(map(_escape_formula, row) for row in rows)
    return buffer.getvalue().encode()


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `to_csv` puts in front of text that looks like a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def to_json_file(value: object) -> bytes:
    """Encode a value as indented JSON, with a final newline."""
    return f"{json.dumps(value, ensure_ascii=False, indent=2)}\n".encode()


def to_json_lines(records: Iterable[Mapping[str, object]]) -> bytes:
    """Encode records as JSON Lines."""
    text = "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)
    # A reader that uses splitlines() would break a record at an unescaped Unicode line break.
    return _UNICODE_LINE_BREAK.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def without_nulls(record: Mapping[str, object]) -> dict[str, object]:
    """Return the fields of a record whose value is not None."""
    return {name: value for name, value in record.items() if value is not None}


def escape_markdown(text: str) -> str:
    """Put text on one line, and escape whatever Markdown would read as formatting."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))


def markdown_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], *, figures: bool = False
) -> str:
    """Format a Markdown table whose cells are escaped, and otherwise shown as they are.

    With `figures`, the columns after the first are aligned right.
    """
    from tabulate import SEPARATING_LINE, tabulate

    def escape_cell(cell: object) -> str:
        # tabulate drops a row with this control character as a cell, taking it for a rule.
        return escape_markdown(str(cell)).replace(SEPARATING_LINE, "\ufffd")

    return tabulate(
        [[escape_cell(cell) for cell in row] for row in rows],
        headers=[escape_cell(heading) for heading in headings],
        tablefmt="pipe",
        disable_numparse=True,
        colglobalalign="right" if figures else "left",
        colalign=["left"],
    )
