"""The `import qa` and `import captions` commands."""

from pathlib import Path
from typing import Annotated

import typer

from cfgtui.tui.commands.context import ColumnMaps, Context, Json, project_of
from cfgtui.tui.commands.imports.options import (
    DryRun,
    Encoding,
    FileFormat,
    MarkVerified,
    Sheet,
    SkipBadRows,
    print_report,
)

DropOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--drop-option",
        metavar="TEXT",
        help="Leave out the options with this text, such as the padding N/A. "
        "Repeat it for more texts. [default: all options are kept]",
    ),
]
NumbersAsText = Annotated[
    bool,
    typer.Option(
        "--numbers-as-text",
        help="Import questions that ask for measurements as open ones, for a judge to grade.",
    ),
]


def qa(
    context: Context,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Read the questions from these files.")
    ],
    format_name: FileFormat = None,
    maps: ColumnMaps = None,
    drop_options: DropOptions = None,
    numbers_as_text: NumbersAsText = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    skip_bad_rows: SkipBadRows = False,
    verified: MarkVerified = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add questions. Their videos may be added later."""
    from cfgtui.engine.services.imports import ImportQuestionsRequest, import_questions
    from cfgtui.tui.reports.item_imports import items_summary

    request = ImportQuestionsRequest(
        paths=files,
        format=format_name,
        maps=maps or (),
        drop_options=drop_options or (),
        numbers_as_text=numbers_as_text,
        sheet=sheet,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
        verified=verified,
        dry_run=dry_run,
    )
    report = import_questions(project_of(context), request)
    print_report(report, items_summary("Questions", report, dry_run=dry_run), as_json=as_json)


def captions(
    context: Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Read the captions from this file.")],
    maps: ColumnMaps = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    skip_bad_rows: SkipBadRows = False,
    verified: MarkVerified = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add captions, one for each video."""
    from cfgtui.engine.services.imports import ImportCaptionsRequest, import_captions
    from cfgtui.tui.reports.item_imports import items_summary

    request = ImportCaptionsRequest(
        path=file,
        maps=maps or (),
        sheet=sheet,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
        verified=verified,
        dry_run=dry_run,
    )
    report = import_captions(project_of(context), request)
    print_report(report, items_summary("Captions", report, dry_run=dry_run), as_json=as_json)


def clips(
    context: Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Read the spans from this file.")],
    maps: ColumnMaps = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    skip_bad_rows: SkipBadRows = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Cut a clip for each row of a table of recordings, starts, ends, names and captions."""
    from cfgtui.engine.services.clips import ImportClipsRequest, import_clips
    from cfgtui.tui.reports.video_imports import clips_summary

    request = ImportClipsRequest(
        path=file,
        maps=maps or (),
        sheet=sheet,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
        dry_run=dry_run,
    )
    report = import_clips(project_of(context), request)
    print_report(report, clips_summary(report, dry_run=dry_run), as_json=as_json)
