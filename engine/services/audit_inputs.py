"""Find and read the two sides of an audit or a review, each of which is runs or a result file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from cfgtui.engine.formats.imports.merging import ImportReport
from cfgtui.engine.formats.imports.runs import import_run
from cfgtui.engine.formats.readers.file_options import FileOptions
from cfgtui.engine.formats.readers.result_matching import LETTERS, OptionOrder
from cfgtui.engine.results.run_lookup import find_run
from cfgtui.engine.results.tables import read_runs
from cfgtui.engine.services.projects import create_project, open_project
from cfgtui.engine.services.run_list import list_runs
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import stated_questions
from cfgtui.store.evaluation.stated_questions import StatedQuestion
from cfgtui.store.folder import project as folders
from cfgtui.store.folder.project import Project
from cfgtui.store.hashing import digest

_RESULT_FILE_SUFFIXES = (".jsonl", ".json", ".csv", ".parquet", ".xlsx", ".eval", ".gz")


def is_result_file(project: Project | None, name: str) -> bool:
    """Return whether `name` means a file. A run or a system of that name takes precedence."""
    if project and any(name in (run.name, run.system) for run in list_runs(project)):
        return False
    if Path(name).exists():
        return True
    if project is None:
        raise UserError(f"{name} is not a file, and there is no project here to hold such a run.")
    if Path(name).suffix in _RESULT_FILE_SUFFIXES:
        raise UserError(f"{name} does not exist, and no run has that name.")
    return False


def maps_for_side(side: str, maps: Sequence[str]) -> list[str]:
    """Return the column maps for side "a" or "b". One that starts `a:` or `b:` is for that side."""
    for_both = [entry for entry in maps if entry[:2].lower() not in ("a:", "b:")]
    for_this_side = [entry[2:] for entry in maps if entry[:2].lower() == f"{side}:"]
    return for_both + for_this_side


def file_options_for_side(
    side: str, sheets: Sequence[str], encodings: Sequence[str], *, skip_bad_rows: bool = False
) -> FileOptions:
    """Return the sheet and encoding of side "a" or "b". As with maps, its own come first."""

    def choose(entries: Sequence[str]) -> str | None:
        return next(reversed(maps_for_side(side, entries)), None)

    return FileOptions(
        sheet=choose(sheets), encoding=choose(encodings), skip_bad_rows=skip_bad_rows
    )


@dataclass(frozen=True)
class FileSide:
    """One side of an audit, as it was read from a result file."""

    results: pl.DataFrame
    questions: list[dict[str, StatedQuestion]]
    """For each of the file's repeats, what its rows say of their questions, by key."""
    report: ImportReport


def read_result_file(path: Path, maps: Sequence[str], file_options: FileOptions) -> FileSide:
    """Read a file into a temporary project, so that it is scored by the same rules as a run."""
    with TemporaryDirectory() as folder, create_project(folder) as project:
        report = import_run(
            project, path, path.name or "file", maps=maps, file_options=file_options
        )
        runs = list_runs(project)
        questions = [stated_questions.of_imported_answers(project.db, run.id) for run in runs]
        if f"options={OptionOrder.UNKNOWN}" in maps:
            questions = [_without_reference_letters(repeat) for repeat in questions]
        report.change = None  # It is a change to the temporary project, and nothing to undo.
        return FileSide(read_runs(project, runs), questions, report)


def _without_reference_letters(questions: dict[str, StatedQuestion]) -> dict[str, StatedQuestion]:
    """A file with its own order of the options has the same right answers under other letters."""
    return {
        key: replace(stated, reference="") if stated.reference in LETTERS else stated
        for key, stated in questions.items()
    }


def open_for_review(
    project: Project | None,
    a: str,
    b: str,
    maps: Sequence[str],
    sheets: Sequence[str] = (),
    encodings: Sequence[str] = (),
) -> tuple[Project, tuple[str, str]]:
    """Return a project that holds both sides as runs, and the names of those two runs.

    For two runs that is `project` itself. For two files it is another, which the caller closes.
    """
    files = [name for name in (a, b) if is_result_file(project, name)]
    if len(files) == 2:
        return _open_review_project(Path(a), Path(b), maps, sheets, encodings)
    if files:
        raise UserError(f"To review {files[0]} beside a run, add it with `cfgtui import run`.")
    assert project, "without a project, both sides are files"
    return project, (find_run(project, a).name, find_run(project, b).name)


def _open_review_project(
    a: Path, b: Path, maps: Sequence[str], sheets: Sequence[str], encodings: Sequence[str]
) -> tuple[Project, tuple[str, str]]:
    """Open the user's own project for these two files, in which their marks outlast the review."""
    data_home = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    hashes = _content_hashes(a) + _content_hashes(b)
    choices = [*maps, *(f"--sheet {name}" for name in sheets)]
    choices += [f"--encoding {name}" for name in encodings]
    folder = Path(data_home, "cfgtui", "reviews", digest(hashes, choices))
    if not (folder / folders.DATABASE_FILE).exists():
        folders.create(folder)
    name_a, name_b = (a.stem, b.stem) if a.stem != b.stem else ("a", "b")
    with open_project(folder) as project, project.db.write():
        if not list_runs(project):
            for side, path, name in (("a", a, name_a), ("b", b, name_b)):
                options = file_options_for_side(side, sheets, encodings)
                side_maps = maps_for_side(side, maps)
                import_run(project, path, name, maps=side_maps, file_options=options)
        # The files may have had other names when they were first reviewed.
        unique_systems = dict.fromkeys(run.system for run in list_runs(project))
    system_a, system_b = unique_systems
    return open_project(folder), (system_a, system_b)


def _content_hashes(path: Path) -> list[str]:
    """Hash a file, or every JSON file in a folder."""
    file_paths = sorted(path.rglob("*.json")) if path.is_dir() else [path]
    hashes = []
    for file_path in file_paths:
        with file_path.open("rb") as file:
            hashes.append(file_digest(file, "blake2b").hexdigest())
    return hashes
