"""Tell what kind of file a path holds, and read it into a table."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path, PurePosixPath

from cfgtui.engine.formats.readers import limits
from cfgtui.engine.formats.readers.archives import ZipFile, decompress, open_zip
from cfgtui.engine.formats.readers.file_options import DEFAULT_FILE_OPTIONS, FileOptions
from cfgtui.engine.formats.readers.grids import read_csv
from cfgtui.engine.formats.readers.parquet import read_parquet
from cfgtui.engine.formats.readers.records import parse_json, table_from_records
from cfgtui.engine.formats.readers.rows import BadRow, Row, Table
from cfgtui.engine.formats.readers.text import decode
from cfgtui.engine.formats.readers.workbooks import read_workbook
from cfgtui.store.errors import UserError

_PARQUET_MAGIC = b"PAR1"
_ZIP_MAGIC = b"PK\x03\x04"
_XLS_MAGIC = b"\xd0\xcf\x11\xe0"
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "content.xml"}
_JSON_NAME = re.compile(r"\.(json|jsonl|ndjson)(\.(gz|bz2|xz|zst|zip))?$", re.IGNORECASE)
_JSON_START = re.compile(r"\s*(\[\s*)?\{")
_LFS_POINTER = b"version https://git-lfs."
_WEB_PAGE = re.compile(rb"\s*<(!doctype html|html|\?xml)", re.IGNORECASE)
_MAX_MEMBERS_LISTED = 5


def read_table(
    path: Path, known_names: Collection[str], options: FileOptions = DEFAULT_FILE_OPTIONS
) -> Table:
    """Read JSON, JSON Lines, CSV, Parquet, a workbook, an Inspect log or a folder of episodes.

    `known_names` are normalized column names, by which a header is told from the title lines
    above it. Nested JSON stays nested. The file may be compressed.
    """
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.is_dir():
        return _read_episode_folder(path, options)
    if path.stat().st_size > limits.MAX_BYTES:
        raise UserError(f"{path}: {limits.TOO_LARGE}.")
    table = _read_data(path, decompress(path, path.read_bytes()), known_names, options)
    if options.sheet and table.sheet is None:
        warning = f"--sheet does not apply to {path.name}, which is not a workbook."
        return replace(table, warnings=(*table.warnings, warning))
    return table


def _read_data(
    path: Path,
    data: bytes,
    known_names: Collection[str],
    options: FileOptions,
    *,
    is_zip_member: bool = False,
) -> Table:
    if data.startswith(_PARQUET_MAGIC):
        return read_parquet(path, data)
    if data.startswith(_XLS_MAGIC):
        return read_workbook(path, data, known_names, options.sheet)
    if not data.startswith(_ZIP_MAGIC):
        return _read_text(path, data, known_names, options.encoding)
    with open_zip(path, data) as archive:
        if _WORKBOOK_MEMBERS.intersection(archive.namelist()):
            return read_workbook(path, data, known_names, options.sheet)
        if _is_inspect_log(archive):
            return _read_inspect_log(path, archive)
        if is_zip_member:
            raise UserError(f"{path} holds another zip file. Unpack it, and name a file from it.")
        member = archive.read(_only_member(path, archive))
    return _read_data(path, member, known_names, options, is_zip_member=True)


def _read_text(
    path: Path, data: bytes, known_names: Collection[str], encoding: str | None
) -> Table:
    if data.startswith(_LFS_POINTER):
        raise UserError(f"{path} is only a pointer of Git LFS. Get the file with `git lfs pull`.")
    if _WEB_PAGE.match(data):
        raise UserError(f"{path} is a web page or XML. Download the raw file, or save it as CSV.")
    text, encoding, warnings = decode(path, data, encoding)
    if _JSON_NAME.search(path.name) or _JSON_START.match(text):
        table = table_from_records(path, parse_json(path, text))
    else:
        table = read_csv(path, text, known_names)
    return replace(table, encoding=encoding, warnings=(*warnings, *table.warnings))


def _read_episode_folder(folder: Path, options: FileOptions) -> Table:
    """Read EmbodiedBench's episode files, with each one's path in the column "@file"."""
    rows = []
    warnings: list[str] = []
    bad_rows: list[BadRow] = []
    encoding = None
    for path in sorted(folder.rglob("episode_*_res.json")):
        name = path.relative_to(folder).as_posix()
        episode = read_table(path, (), FileOptions(encoding=options.encoding))
        rows += [Row(name, {**row.values, "@file": name}) for row in episode.rows]
        warnings += episode.warnings
        bad_rows += episode.bad_rows
        encoding = encoding or episode.encoding
    if not rows:
        raise UserError(
            f"{folder} is a folder, and not one of EmbodiedBench's episodes. Name a file."
        )
    return Table(
        folder, rows, encoding=encoding, warnings=tuple(warnings), bad_rows=tuple(bad_rows)
    )


def _only_member(path: Path, archive: ZipFile) -> str:
    """Return the name of an archive's one file, not counting the hidden ones that macOS adds."""
    names = [name for name in archive.namelist() if _is_visible_file(name)]
    if len(names) == 1:
        return names[0]
    listed = ", ".join(names[:_MAX_MEMBERS_LISTED]) + (", …" if names[_MAX_MEMBERS_LISTED:] else "")
    raise UserError(
        f"{path} is a zip file of {len(names)} files ({listed}). Unpack it, and name one of them."
    )


def _is_visible_file(member: str) -> bool:
    return not member.endswith("/") and not PurePosixPath(member).name.startswith(".")


def _is_inspect_log(archive: ZipFile) -> bool:
    names = archive.namelist()
    return any(
        name == "header.json" or name.startswith(("_journal/", "samples/")) for name in names
    )


def _read_inspect_log(path: Path, archive: ZipFile) -> Table:
    """Read the samples of an .eval log. Of a sample that was written twice, the last counts."""
    names = {name for name in archive.namelist() if name.startswith("samples/")}
    samples = [
        (name, sample)
        for name in sorted(filter(_is_visible_file, names))
        for _, sample in parse_json(path / name, decode(path / name, archive.read(name)).text)
    ]
    if not samples:
        raise UserError(f"{path} is an Inspect log that was written without its samples.")
    return table_from_records(path, samples)
