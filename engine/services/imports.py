"""Import questions and captions from files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.formats.imports import captions, questions
from cfgtui.engine.formats.imports.merging import ItemImport
from cfgtui.engine.formats.readers.file_options import FileOptions
from cfgtui.engine.formats.readers.question_rows import QuestionOptions
from cfgtui.store.folder.project import Project


@dataclass(frozen=True, kw_only=True)
class ImportQuestionsRequest(FileOptions, QuestionOptions):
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
class ImportCaptionsRequest(FileOptions):
    """The file that holds captions, and how to read it."""

    path: str | Path
    maps: Sequence[str] = ()
    """The columns to read fields from, each as "FIELD=COLUMN"."""
    verified: bool = False
    """Mark the captions as verified, because they were verified elsewhere."""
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
        file_options=request,
        question_options=request,
        dry_run=request.dry_run,
    )


def import_captions(project: Project, request: ImportCaptionsRequest) -> ItemImport:
    """Add the file's captions, one for each video: all of them, or none if one is bad."""
    return captions.import_captions(
        project,
        Path(request.path),
        request.maps,
        verified=request.verified,
        file_options=request,
        dry_run=request.dry_run,
    )


def as_paths(paths: str | Path | Sequence[str | Path]) -> list[Path]:
    """Turn one path or several into a list, so that a string is not read letter by letter."""
    if isinstance(paths, str | Path):
        return [Path(paths)]
    return [Path(path) for path in paths]
