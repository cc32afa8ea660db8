"""Write reports, such as a score's tables or an audit's pairs, to the files that a user named."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from cfgtui.engine.formats.writing import write_atomically
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.protection import check_outputs


def write_reports(
    project: Project | None, files: Sequence[tuple[Path, bytes]], inputs: Iterable[str] = ()
) -> None:
    """Write all the files, or none if one would replace an input, a project's file or another.

    `inputs` are the result files that were read, or the folders of them.
    """
    input_files: list[Path] = []
    for path in map(Path, inputs):
        input_files += path.rglob("*.json") if path.is_dir() else [path]
    check_outputs([path for path, _ in files], project, input_files)
    write_atomically(dict(files))
