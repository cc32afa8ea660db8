"""Write an export in place of the earlier one, leaving other people's files alone.

A hidden manifest in the folder lists each export's files with their hashes. Only a file that is
listed there, and that nobody has changed since, is ever removed.
"""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from cfgtui.engine.formats.writing import to_json_file, write_atomically
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.protection import check_outputs

MANIFEST_FILE = ".cfgtui-exports.json"

_Manifest = dict[str, dict[str, str]]
"""For each export's name, the hash of each of its files, by its path inside the folder."""


def replace_export(
    project: Project, folder: Path, name: str, files: Mapping[Path, bytes | Path], *, record: bool
) -> list[Path]:
    """Write the files, and remove and return those that are left of the exports they replace.

    An earlier export is replaced if it has the same `name`, or shares a file with this one.
    Without `record`, no manifest is started, so that a lone file stays alone.
    """
    manifest_path = folder / MANIFEST_FILE
    manifest = _read_manifest(manifest_path)
    hashes = {path.relative_to(folder).as_posix(): _hash(data) for path, data in files.items()}
    obsolete = []
    for earlier_name, earlier_hashes in list(manifest.items()):
        if earlier_name != name and earlier_hashes.keys().isdisjoint(hashes):
            continue
        del manifest[earlier_name]
        obsolete += [
            folder / file
            for file, file_hash in earlier_hashes.items()
            if file not in hashes and _is_unchanged(folder, file, file_hash)
        ]
    check_outputs([*files, *obsolete], project)

    if record or manifest_path.exists():
        manifest[name] = hashes
        files = {**files, manifest_path: to_json_file(dict(sorted(manifest.items())))}
    write_atomically(files, remove=obsolete)
    for subfolder in {path.parent for path in obsolete} - {folder}:
        with suppress(OSError):  # It stays if it holds anything else.
            subfolder.rmdir()
    return obsolete


def refuse_foreign_file(path: Path, signature: str) -> None:
    """Raise UserError if a file with a common name, such as README.md, is not an export's.

    `signature` is a regular expression that is found in every such file that cfgtui writes.
    """
    if path.is_file() and not re.search(signature.encode(), path.read_bytes()):
        raise UserError(
            f"{path} was not written by an export, and this one would replace it. "
            "Move it, or export into another folder."
        )


def _read_manifest(path: Path) -> _Manifest:
    """Read the manifest. Without a sound one, no file is known to be an export's."""
    try:
        return TypeAdapter(_Manifest).validate_json(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValidationError):
        return {}


def _is_unchanged(folder: Path, file: str, file_hash: str) -> bool:
    path = folder / file
    is_inside = path.is_file() and path.resolve().is_relative_to(folder.resolve())
    return is_inside and _hash(path) == file_hash


def _hash(data: bytes | Path) -> str:
    if isinstance(data, bytes):
        return hashlib.sha256(data).hexdigest()
    with data.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
