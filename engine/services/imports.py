"""Import questions, captions and other tools' results from files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.formats.imports import captions, questions, runs
from cfgtui.engine.formats.imports.merging import ItemImport
from cfgtui.engine.formats.imports.runs import RunImport
from cfgtui.store.folder.project import Project


@dataclass(frozen=True, kw_only=True)
class ImportQuestionsRequest:
    """The files that hold questions, and how to read them."""

    paths: str | Path | Sequence[str | Path]
    """One file, or several."""
    format: str | None = None
    """The files' format, such as "cfg-bench". By default it is detected."""
    maps: Sequence[str] = ()
    """The columns to read fields from, each as "FIELD=COLUMN"."""
    verified: bool = False
    """Mark the questions as verified, because they were verified elsewhere."""
    dry_run: bool = False
    """Report what would happen, and change nothing."""


@dataclass(frozen=True, kw_only=True)
class ImportCaptionsRequest:
    """The file that holds captions, and how to read it."""

    path: str | Path
    maps: Sequence[str] = ()
    """The columns to read fields from, each as "FIELD=COLUMN"."""
    verified: bool = False
    """Mark the captions as verified, because they were verified elsewhere."""
    dry_run: bool = False
    """Report what would happen, and change nothing."""


@dataclass(frozen=True, kw_only=True)
class ImportRunRequest:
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


def import_questions(project: Project, request: ImportQuestionsRequest) -> ItemImport:
    """Add the files' questions to the project: all of them, or none if one is bad.

    Their videos can be imported later. Questions that people have worked on are left as they are.
    """
    return questions.import_questions(
        project,
        as_paths(request.paths),
        request.maps,
        format_name=request.format,
        verified=request.verified,
        dry_run=request.dry_run,
    )


def import_captions(project: Project, request: ImportCaptionsRequest) -> ItemImport:
    """Add the file's captions, one for each video: all of them, or none if one is bad."""
    return captions.import_captions(
        project,
        Path(request.path),
        request.maps,
        verified=request.verified,
        dry_run=request.dry_run,
    )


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
        dry_run=request.dry_run,
    )


def as_paths(paths: str | Path | Sequence[str | Path]) -> list[Path]:
    """Turn one path or several into a list, so that a string is not read letter by letter."""
    if isinstance(paths, str | Path):
        return [Path(paths)]
    return [Path(path) for path in paths]
