"""`cfgtui bulk`: one change to all the items that match the filters."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.tui.commands.confirmation import Confirmation, DryRun, Yes
from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.filters import with_filter_options

if TYPE_CHECKING:
    from cfgtui.engine.annotation.effects import ChangeReport
    from cfgtui.engine.services.bulk import BulkRequest

cli = typer.Typer(
    help="Change many items at once. It shows the differences and asks, and `undo` takes it back.",
    no_args_is_help=True,
)


@cli.command("set")
@with_filter_options
def set_fields(
    context: Context,
    assignments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FIELD=VALUE]...",
            help="Set task, question, answer, gated, false_premise, really, clip or tag.NAME. "
            "[default: only rename or remove tags]",
        ),
    ] = None,
    rename_tags: Annotated[
        list[str] | None,
        typer.Option(
            "--rename-tag",
            metavar="OLD=NEW",
            help="Rename a tag of the questions and their videos. [default: none]",
        ),
    ] = None,
    remove_tags: Annotated[
        list[str] | None,
        typer.Option(
            "--remove-tag",
            metavar="NAME",
            help="Remove a tag from the questions and their videos. [default: none]",
        ),
    ] = None,
    *,
    item_filter: ItemFilter,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Set fields and tags of questions. A new task or new tags keep verdicts and results."""
    from cfgtui.engine.services.bulk import bulk_set

    def change(request: "BulkRequest") -> "ChangeReport":
        return bulk_set(
            project_of(context),
            request,
            assignments or (),
            rename_tags=rename_tags or (),
            remove_tags=remove_tags or (),
        )

    _run(change, item_filter, Confirmation(yes, as_json), dry_run)


@cli.command()
@with_filter_options
def replace(
    context: Context,
    old: Annotated[str, typer.Argument(metavar="OLD", help="Find this text, in this letter case.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Put this text in its place.")],
    *,
    item_filter: ItemFilter,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Replace a text in questions, options, answers, premises and captions."""
    from cfgtui.engine.services.bulk import bulk_replace

    def change(request: "BulkRequest") -> "ChangeReport":
        return bulk_replace(project_of(context), request, old, new)

    _run(change, item_filter, Confirmation(yes, as_json), dry_run)


@cli.command()
@with_filter_options
def reject(
    context: Context,
    reason: Annotated[
        str,
        typer.Option(
            metavar="TEXT",
            help="Give one of the settings' reject_reasons, free text, or both as REASON: TEXT. "
            "[default: no reason]",
        ),
    ] = "",
    *,
    item_filter: ItemFilter,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Reject items, and set their approvals aside."""
    from cfgtui.engine.services.bulk import bulk_reject

    def change(request: "BulkRequest") -> "ChangeReport":
        return bulk_reject(project_of(context), request, reason)

    _run(change, item_filter, Confirmation(yes, as_json), dry_run)


@cli.command()
@with_filter_options
def archive(
    context: Context,
    *,
    item_filter: ItemFilter,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Take items out of every queue, count, report and export. Nothing is deleted."""
    from cfgtui.engine.services.bulk import bulk_archive

    project = project_of(context)
    _run(
        lambda request: bulk_archive(project, request),
        item_filter,
        Confirmation(yes, as_json),
        dry_run,
    )


@cli.command()
@with_filter_options
def restore(
    context: Context,
    *,
    item_filter: ItemFilter,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Bring back archived items or, with --state filtered, those set aside as too easy."""
    from cfgtui.engine.services.bulk import bulk_restore

    project = project_of(context)
    _run(
        lambda request: bulk_restore(project, request),
        item_filter,
        Confirmation(yes, as_json),
        dry_run,
    )


def _run(
    change: Callable[["BulkRequest"], "ChangeReport"],
    item_filter: ItemFilter,
    confirmation: Confirmation,
    dry_run: bool,
) -> None:
    from cfgtui.engine.services.bulk import BulkRequest

    confirm = None if confirmation.yes else confirmation.ask
    confirmation.finish(
        change(BulkRequest(item_filter=item_filter, dry_run=dry_run, confirm=confirm))
    )
