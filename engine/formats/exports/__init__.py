"""Write a project's items in one of the export formats."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.formats.exports import cfg_bench, chat_datasets, hugging_face, lmms_eval, tabular
from cfgtui.engine.formats.exports.selection import ExportOptions, Selection, select
from cfgtui.engine.formats.writing import write_atomically
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project


@dataclass(frozen=True)
class ExportFormat:
    files: Callable[[Selection, Path], Mapping[Path, bytes]]
    is_folder: bool = True
    takes_runs: bool = False


FORMATS = {
    "cfg-bench": ExportFormat(cfg_bench.files, takes_runs=True),
    **{name: ExportFormat(tabular.writer(name), False, True) for name in tabular.WRITERS},
    "hf": ExportFormat(hugging_face.files),
    "lmms-eval": ExportFormat(lmms_eval.files),
    "training": ExportFormat(chat_datasets.files),
    "preferences": ExportFormat(chat_datasets.preference_files),
}


@dataclass(frozen=True)
class ExportReport:
    files: list[str]
    questions: int
    captions: int
    left_out: Mapping[str, Mapping[str, int]]
    """By kind and reason."""


def export(project: Project, format_name: str, out: Path, wanted: ExportOptions) -> ExportReport:
    """A table's `out` is its file, or the folder for it."""
    if format_name not in FORMATS:
        raise UserError(f"There is no format {format_name!r}. Use one of {', '.join(FORMATS)}.")
    chosen = FORMATS[format_name]
    if chosen.is_folder and out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Give a folder to export into.")
    if wanted.runs and not chosen.takes_runs:
        raise UserError(
            f"{format_name} holds no results. Leave --run out, or use cfg-bench or a table."
        )
    with project.db.read():
        selection = select(project, wanted)
        before = {kind: counts.total() for kind, counts in selection.left_out.items()}
        files = chosen.files(selection, out)
    write_atomically(files)
    dropped = {kind: selection.left_out[kind].total() - count for kind, count in before.items()}
    return ExportReport(
        list(map(str, files)),
        len(selection.questions) - dropped["questions"],
        len(selection.captions) - dropped["captions"],
        {kind: dict(counts) for kind, counts in selection.left_out.items()},
    )
