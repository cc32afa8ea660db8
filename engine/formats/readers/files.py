"""Tell what kind of file a path holds, and read it into a table."""

import re
import sys
import zlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from cfgtui.engine.formats.readers import limits
from cfgtui.engine.formats.readers.file_options import DEFAULT_FILE_OPTIONS, FileOptions
from cfgtui.engine.formats.readers.grids import read_csv, read_spreadsheet
from cfgtui.engine.formats.readers.records import parse_json, read_parquet, table_from_records
from cfgtui.engine.formats.readers.rows import BadRow, Row, Table
from cfgtui.engine.formats.readers.text import decode_file
from cfgtui.store.errors import UserError

# Inspect compresses its logs with Zstandard, which the standard library reads from Python 3.14.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_PARQUET_MAGIC = b"PAR1"
_ZIP_MAGIC = b"PK\x03\x04"
_XLS_MAGIC = b"\xd0\xcf\x11\xe0"
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r"\s*(\[\s*)?\{")


def read_table(
    path: Path, known_names: Collection[str], options: FileOptions = DEFAULT_FILE_OPTIONS
) -> Table:
    """Read JSON, JSON Lines, CSV, Parquet, a spreadsheet, an Inspect log or a folder of episodes.

    `known_names` are normalized column names, by which a header is told from the title lines
    above it. Nested JSON stays nested.
    """
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.is_dir():
        return _read_episode_folder(path)
    if path.stat().st_size > limits.MAX_BYTES:
        raise UserError(f"{path}: {limits.TOO_LARGE}.")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == _PARQUET_MAGIC:
        return read_parquet(path)
    if magic == _ZIP_MAGIC:
        return _read_inspect_archive(path) or read_spreadsheet(path, known_names)
    if magic == _XLS_MAGIC:
        return read_spreadsheet(path, known_names)

    text, warnings = decode_file(path)
    if path.suffix.lower() in _JSON_SUFFIXES or _JSON_START.match(text):
        table = table_from_records(path, parse_json(path, text))
    else:
        table = read_csv(path, text, known_names)
    return replace(table, warnings=warnings)


def _read_episode_folder(folder: Path) -> Table:
    """Read EmbodiedBench's episode files, with each one's path in the column "@file"."""
    rows = []
    warnings: list[str] = []
    bad_rows: list[BadRow] = []
    for path in sorted(folder.rglob("episode_*_res.json")):
        name = path.relative_to(folder).as_posix()
        episode = read_table(path, ())
        rows += [Row(name, {**row.values, "@file": name}) for row in episode.rows]
        warnings += episode.warnings
        bad_rows += episode.bad_rows
    if not rows:
        raise UserError(
            f"{folder} is a folder, and not one of EmbodiedBench's episodes. Name a file."
        )
    return Table(folder, rows, warnings=tuple(warnings), bad_rows=tuple(bad_rows))


def _read_inspect_archive(path: Path) -> Table | None:
    """Read the samples of an Inspect .eval log, or return None for any other zip file."""

    def read_samples(archive: zipfile.ZipFile, names: list[str]) -> Iterator[tuple[str, Any]]:
        for name in names:
            for _, sample in parse_json(path, archive.read(name).decode()):
                yield name, sample

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.MAX_BYTES:
                raise UserError(f"{path}: unpacked, {limits.TOO_LARGE}.")
            names = sorted({name for name in archive.namelist() if name.startswith("samples/")})
            if not names:
                return None
            return table_from_records(path, read_samples(archive, names))
    except (zipfile.BadZipFile, zlib.error, ZstdError, RuntimeError, EOFError, ValueError) as error:
        raise UserError(f"{path} is a damaged zip file or spreadsheet: {error}.") from error
