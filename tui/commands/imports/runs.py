"""The `import run` command."""

from pathlib import Path
from typing import Annotated

import typer

from cfgtui.tui.commands.context import ColumnMaps, Context, Json, project_of
from cfgtui.tui.commands.imports.options import (
    DryRun,
    Encoding,
    FileFormat,
    Sheet,
    SkipBadRows,
    print_report,
)


def run(
    context: Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Read the results from this file.")],
    name: Annotated[str, typer.Option(metavar="RUN", help="Give the new run this name.")],
    system: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Group this run with repeats of the same system. In a file with several models' "
            "results, it also selects the model. [default: the run's name]",
        ),
    ] = None,
    format_name: FileFormat = None,
    maps: ColumnMaps = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    skip_bad_rows: SkipBadRows = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add another tool's results as a run."""
    from cfgtui.engine.services.run_imports import ImportRunRequest, import_run
    from cfgtui.tui.reports.run_imports import run_summary

    request = ImportRunRequest(
        path=file,
        name=name,
        system=system,
        format=format_name,
        maps=maps or (),
        sheet=sheet,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
        dry_run=dry_run,
    )
    report = import_run(project_of(context), request)
    print_report(report, run_summary(report, dry_run=dry_run), as_json=as_json)
