"""`cfgtui gold`: the verified questions with which verifiers are tested."""

from typing import Annotated

import typer

from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.filters import with_filter_options
from cfgtui.tui.commands.output import print_result
from cfgtui.tui.formatting import pluralize

cli = typer.Typer(
    help="Mark verified questions to be served blind to verifiers, some with a planted fault.",
    no_args_is_help=True,
)

Keys = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[KEY]...", help="Use these questions. [default: those that the options select]"
    ),
]


@cli.command()
@with_filter_options
def add(
    context: Context,
    keys: Keys = None,
    count: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Mark only this many, from videos drawn at random. [default: all that match]",
        ),
    ] = None,
    *,
    item_filter: ItemFilter,
    as_json: Json = False,
) -> None:
    """Mark verified questions as gold."""
    from cfgtui.engine.services.gold import GoldRequest, add_gold

    project = project_of(context)
    added = add_gold(project, GoldRequest(keys=keys or (), item_filter=item_filter, count=count))
    message = (
        f"Marked {pluralize(len(added), 'question')} as gold. "
        f"Gold is served as {project.settings.gold.rate:.0%} of each verifier's items."
    )
    print_result(as_json, {"added": added}, message)


@cli.command()
@with_filter_options
def remove(
    context: Context, keys: Keys = None, *, item_filter: ItemFilter, as_json: Json = False
) -> None:
    """Make gold items ordinary again. Answers to them then count in no score."""
    from cfgtui.engine.services.gold import GoldRequest, remove_gold

    removed = remove_gold(
        project_of(context), GoldRequest(keys=keys or (), item_filter=item_filter)
    )
    print_result(as_json, {"removed": removed}, f"Removed {pluralize(removed, 'gold item')}.")


@cli.command("list")
def list_items(context: Context, as_json: Json = False) -> None:
    """List the gold items, and how often each was missed."""
    from cfgtui.engine.services.gold import list_gold
    from cfgtui.tui.reports.listings import gold_table

    items = list_gold(project_of(context))
    print_result(as_json, items, gold_table(items))
