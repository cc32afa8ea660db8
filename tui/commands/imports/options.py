"""The options and the output that the `import` commands for tables share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from cfgtui.tui.commands.output import print_result, print_warning

if TYPE_CHECKING:
    from cfgtui.engine.formats.imports.merging import ImportReport

FileFormat = Annotated[
    str | None,
    typer.Option(
        "--format", metavar="F", help="Read the file in this format. [default: it is detected]"
    ),
]
MarkVerified = Annotated[
    bool,
    typer.Option("--verified", help="Mark the items as verified, because that was done elsewhere."),
]
Sheet = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Read this sheet of a workbook. [default: the only visible sheet with a table]",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="E",
        help="Read text in this encoding, such as cp1254. "
        "[default: UTF-8, the one that a byte-order mark names, or else cp1252]",
    ),
]
SkipBadRows = Annotated[
    bool, typer.Option("--skip-bad-rows", help="Use the good rows, and list the bad ones.")
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Report what would be imported, and change nothing.")
]


def print_report(report: "ImportReport", summary: Iterable[str], *, as_json: bool) -> None:
    """Print an import's summary, or its report as JSON, and then its warnings."""
    print_result(as_json, report, "\n".join(summary))
    for warning in report.warnings:
        print_warning(warning)
