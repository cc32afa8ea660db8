"""Import other tools' results from files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.formats.imports import runs
from cfgtui.engine.formats.imports.runs import RunImport
from cfgtui.engine.formats.readers.file_options import FileOptions
from cfgtui.store.folder.project import Project


@dataclass(frozen=True, kw_only=True)
class ImportRunRequest(FileOptions):
    """The file that holds another tool's results, and the run to make of it."""

    path: str | Path
    name: str
    """The name of the new run."""
    system: str | None = None
    """The system that the run belongs to, by default its own name.

    It also selects the model, if the file holds the results of several.
    """
    format: str | None = None
    """The file's format, such as "lmms-eval". By default it is detected."""
    maps: Sequence[str] = ()
    """The columns to read fields from, each as "FIELD=COLUMN"."""
    dry_run: bool = False
    """Report what would happen, and change nothing."""


def import_run(project: Project, request: ImportRunRequest) -> RunImport:
    """Add another tool's results as a run: all of them, or none if one is bad.

    If the file holds repeats, they become the runs NAME, NAME-2 and so on.
    """
    return runs.import_run(
        project,
        Path(request.path),
        request.name,
        request.system,
        request.maps,
        format_name=request.format,
        file_options=request,
        dry_run=request.dry_run,
    )
