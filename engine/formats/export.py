"""Write a project's items to a folder, in one of the export formats."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.formats import cfg_bench
from cfgtui.engine.formats.selection import Selection, select
from cfgtui.store import sharing
from cfgtui.store.errors import UserError
from cfgtui.store.items import State
from cfgtui.store.project import Project

FORMATS: dict[str, Callable[[Selection], Mapping[str, bytes]]] = {"cfg-bench": cfg_bench.files}


@dataclass(frozen=True)
class Export:
    files: list[str]
    questions: int
    captions: int
    left_out: Mapping[str, Mapping[State, int]]


def export(project: Project, format_name: str, out: Path, *, everything: bool = False) -> Export:
    """No file is replaced until all have been written."""
    if format_name not in FORMATS:
        raise UserError(f"There is no format {format_name!r}. Use {', '.join(FORMATS)}.")
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Give a folder to export into.")
    selection = select(project.db, everything=everything)
    files = FORMATS[format_name](selection)
    sharing.make_folder(out)
    partial = {name: out / f".{name}.{os.getpid()}.partial" for name in files}
    try:
        for name, data in files.items():
            partial[name].write_bytes(data)
            sharing.inherit(partial[name])
        for name in files:
            partial[name].replace(out / name)
    finally:
        for path in partial.values():
            path.unlink(missing_ok=True)
    written = [str(out / name) for name in files]
    return Export(written, len(selection.questions), len(selection.captions), selection.left_out)
