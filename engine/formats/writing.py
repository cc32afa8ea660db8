"""Write files whole or not at all, and tables whose text stays text."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cfgtui.store import permissions
from cfgtui.store.errors import UserError

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def write_atomically(files: Mapping[Path, bytes]) -> None:
    """No file is replaced until all have been written."""
    if folders := [path for path in files if path.is_dir()]:
        raise UserError(f"{folders[0]} is a folder. Give a file's name.")
    partial = {path: path.with_name(f".{path.name}.{os.getpid()}.partial") for path in files}
    try:
        for path, data in files.items():
            permissions.make_folder(path.parent)
            partial[path].write_bytes(data)
            permissions.inherit_group_access(partial[path])
        for path in files:
            partial[path].replace(path)
    finally:
        for path in filter(Path.exists, partial.values()):
            path.unlink()


def to_csv(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    out = io.StringIO()
    csv.writer(out).writerows(map(_guarded, row) for row in (headings, *rows))
    return out.getvalue().encode()


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def to_json_file(value: object) -> bytes:
    return f"{json.dumps(value, ensure_ascii=False, indent=2)}\n".encode()


def to_json_lines(records: Iterable[Mapping[str, object]]) -> bytes:
    lines = "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)
    # Readers that use splitlines() would break a record at these.
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", lines).encode()


def without_nulls(record: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in record.items() if value is not None}


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_<>|&#~$]|\](?=[(\[:])", r"\\\g<0>", " ".join(text.split()))


def markdown_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], *, figures: bool = False
) -> str:
    """With `figures`, the columns after the first are aligned right."""
    rule = ["---", *["---:" if figures else "---"] * (len(headings) - 1)]
    lines = (headings, rule, *rows)
    return "\n".join(f"| {' | '.join(escape_markdown(str(c)) for c in line)} |" for line in lines)
