"""The commands `replies` and `reparse`."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.tui.commands.context import AtRelease, Context, Json, project_of
from cfgtui.tui.commands.output import print_json, print_result, print_text, print_warning

cli = typer.Typer()

_DEFAULT_LIMIT = 20


@cli.command()
def replies(
    context: Context,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RUN]...", help="Show these runs' replies. [default: every run]"),
    ] = None,
    outcomes: Annotated[
        list[str] | None,
        typer.Option(
            "--outcome",
            metavar="NAME",
            help=f"Show the answers with this outcome: {', '.join(Outcome)}. Repeat it for more. "
            "[default: cut_off, no_choice and content_filtered]",
        ),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            help="Show at most N replies of each run. "
            f"[default: {_DEFAULT_LIMIT}, or all with --json]",
        ),
    ] = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="Show each reply whole, with its reasoning.")
    ] = False,
    release: AtRelease = None,
    as_json: Json = False,
) -> None:
    """Show the replies that were cut off, named no choice or were content-filtered."""
    from cfgtui.engine.services.replies import DEFAULT_OUTCOMES, RepliesRequest, list_replies
    from cfgtui.tui.reports.replies import replies_report

    if limit is None and not as_json:
        limit = _DEFAULT_LIMIT
    request = RepliesRequest(runs=names or (), outcomes=outcomes or DEFAULT_OUTCOMES, limit=limit)
    listed = list_replies(project_of(context, release), request)
    print_result(as_json, {"runs": listed}, "" if as_json else replies_report(listed, raw=raw))


@cli.command()
def reparse(
    context: Context,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RUN]...", help="Read these runs' replies. [default: every run]"),
    ] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Take back the latest change to these runs' readings.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Make the changes without asking.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Read stored replies again with today's parser, without asking the model.

    It shows what would change, and asks. The earlier readings and people's marks are kept.
    """
    from cfgtui.engine.services import reparsing
    from cfgtui.tui.reports.replies import reparse_lines

    project = project_of(context)
    request = reparsing.ReparseRequest(runs=names or (), undo=undo, dry_run=dry_run or not yes)
    reports = reparsing.reparse(project, request)
    must_ask = not (dry_run or yes) and any(run.changes for run in reports.values())
    if must_ask or not as_json:
        show = print_warning if as_json else print_text
        show("\n".join(reparse_lines(reports)))
    if must_ask:
        _confirm()
        reports = reparsing.reparse(project, replace(request, dry_run=False))

    changed = sum(len(run.changes) for run in reports.values())
    if as_json:
        print_json({"changed": changed, "dry_run": dry_run, "runs": reports})
    elif not changed:
        print_text("Nothing to change.")
    elif dry_run:
        print_text("This was a dry run: nothing was changed.")
    else:
        print_text(f"Changed {changed:,}. `cfgtui reparse --undo` takes that back.")


def _confirm() -> None:
    """Ask the person whether to go on, and end the command if not."""
    if not sys.stdin.isatty():
        raise UserError("Nothing was changed, as there is no terminal to ask in. Add --yes.")
    sys.stdout.flush()
    print("Make these changes? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        print_warning("Nothing was changed.")
        raise typer.Exit(1)
