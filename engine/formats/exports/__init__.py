"""Write a project's items in one of the export formats."""

import glob
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from cfgtui.engine.formats.exports import cfg_bench, chat_datasets, hugging_face, lmms_eval, tabular
from cfgtui.engine.formats.exports.replacing import replace_export
from cfgtui.engine.formats.exports.selection import ExportOptions, Selection, select_items
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.staging import clear_abandoned, staging_folder


@dataclass(frozen=True)
class ExportFormat:
    """How one format is written, and which options it accepts."""

    build_files: Callable[[Selection, Path], Mapping[Path, bytes]]
    """Returns the bytes of each file, given the items and the output path. It writes nothing."""
    patterns: Sequence[str] = ()
    """What the files in its folder are called, under any options. A table has no folder."""
    accepts_runs: bool = False
    find_warnings: Callable[[Selection], list[str]] = lambda _: []


def _table_format(extension: str) -> ExportFormat:
    return ExportFormat(partial(tabular.build_files, extension), accepts_runs=True)


FORMATS = {
    "cfg-bench": ExportFormat(
        cfg_bench.build_files,
        ("qa_pairs.json", "*/qa_pairs.json", "results.json", "summary_*.csv"),
        accepts_runs=True,
    ),
    **{extension: _table_format(extension) for extension in tabular.ENCODERS},
    "hf": ExportFormat(
        hugging_face.build_files, ("data/*.parquet",), find_warnings=hugging_face.find_warnings
    ),
    "lmms-eval": ExportFormat(lmms_eval.build_files, ("*.yaml",)),
    "training": ExportFormat(chat_datasets.build_training_files, ("*.jsonl",)),
    "preferences": ExportFormat(chat_datasets.build_preference_files, ("*.jsonl",)),
}


@dataclass(frozen=True)
class ExportReport:
    """The files that an export wrote, and how many items it wrote and left out."""

    files: list[str]
    questions: int
    captions: int
    left_out: Mapping[str, Mapping[str, int]]
    """Counts by kind, such as "questions", and then by reason."""
    removed: list[str] = field(default_factory=list)
    """The files of an earlier export in the same place, which this one has no use for."""
    warnings: list[str] = field(default_factory=list)


def export(project: Project, format_name: str, out: Path, options: ExportOptions) -> ExportReport:
    """Write the selected items to the folder `out`. For a table, `out` may also be its file."""
    if format_name not in FORMATS:
        raise UserError(f"There is no format {format_name!r}. Use one of {', '.join(FORMATS)}.")
    export_format = FORMATS[format_name]
    if export_format.patterns and out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Give a folder to export into.")
    if options.runs and not export_format.accepts_runs:
        raise UserError(
            f"{format_name} holds no results. Leave --run out, or use cfg-bench or a table."
        )
    with project.db.read():
        selection = select_items(project, options)
        # A format may leave out more items, so the totals are taken before it runs.
        left_out = selection.left_out
        total_questions = len(selection.questions) + left_out["questions"].total()
        total_captions = len(selection.captions) + left_out["captions"].total()
        files: dict[Path, bytes | Path] = {**export_format.build_files(selection, out)}
        warnings = export_format.find_warnings(selection)

    if export_format.patterns:
        folder, name, patterns = out, format_name, export_format.patterns
        for subfolder in out.glob("[!.]*/"):  # A killed export may have had other splits.
            clear_abandoned(subfolder)
    else:
        table = tabular.table_path(format_name, options, out)
        folder, name = table.parent, table.name
        patterns = [glob.escape(name), f"{glob.escape(table.stem)}.*{glob.escape(table.suffix)}"]
    with ExitStack() as stack:
        if options.with_videos:
            scratch = stack.enter_context(staging_folder(folder))
            files |= {
                folder / path: file for path, file in selection.video_files.write(scratch).items()
            }
        removed = replace_export(project, folder, name, files, record=list(files) != [out])
    others = sorted({path for pattern in patterns for path in folder.glob(pattern)} - set(files))
    if others:
        warnings.append(
            "These files are named like this export's, but are not part of it, and were left "
            f"alone: {', '.join(map(str, others))}."
        )
    return ExportReport(
        files=[str(path) for path in files],
        questions=total_questions - left_out["questions"].total(),
        captions=total_captions - left_out["captions"].total(),
        left_out={kind: dict(counts) for kind, counts in left_out.items()},
        removed=[str(path) for path in removed],
        warnings=warnings,
    )
