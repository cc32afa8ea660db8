"""Commands about people's work: who has what, what they did, and how far they agree."""

from typing import Annotated

import typer

from cfgtui.engine.services import team
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.review.assignments import Queue
from cfgtui.tui.commands.context import (
    Context,
    Json,
    ResamplingSeed,
    person_of,
    project_of,
)
from cfgtui.tui.commands.filters import with_filter_options
from cfgtui.tui.commands.output import (
    print_json,
    print_result,
    print_rich,
    print_text,
    print_warning,
)
from cfgtui.tui.formatting import join_names, one_line, pluralize

cli = typer.Typer()


@cli.command()
def assign(
    context: Context,
    person: Annotated[
        str,
        typer.Argument(metavar="PERSON", help="Assign to this Unix account, or this --user name."),
    ],
    videos: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[VIDEO]...",
            help="Assign these videos, given as names or as patterns with *. "
            "[default: those that --count picks]",
        ),
    ] = None,
    count: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Assign the next N unassigned videos that have work. [default: the named videos]",
        ),
    ] = None,
    queue: Annotated[
        Queue, typer.Option(help="Assign the videos for this kind of work.")
    ] = team.DEFAULT_QUEUE,
    shared_with: Annotated[
        list[str] | None,
        typer.Option(
            "--with",
            metavar="PERSON",
            help="Give the same videos to this person too, so that each gives a verdict on every "
            "item. Repeat it for more people. [default: nobody else]",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Reserve videos for a person, who is offered them before all others."""
    request = team.AssignRequest(
        person=person, videos=videos or (), count=count, queue=queue, shared_with=shared_with or ()
    )
    report = team.assign(project_of(context), request)
    for name in report.unknown_people:
        print_warning(
            f"{name} is no account, and has not worked here. If that is a slip, undo it "
            f"with `cfgtui unclaim --person {name}`."
        )
    people = " and ".join([report.person, *report.shared_with])
    message = (
        f"Assigned {pluralize(len(report.videos), 'video')} to {people} ({report.queue}): "
        f"{join_names(report.videos)}."
    )
    for name, taken in report.taken_from.items():
        message += f"\nTook {pluralize(len(taken), 'video')} from {name}: {join_names(taken)}."
    print_result(as_json, report, message)


@cli.command("release", hidden=True)  # This is its earlier name.
@cli.command()
def unclaim(
    context: Context,
    videos: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[VIDEO]...",
            help="Free only these videos, given as names or as patterns with *. "
            "[default: any video]",
        ),
    ] = None,
    person: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Free only this person's videos. [default: you, or anyone if videos are named]",
        ),
    ] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Free everyone's videos.")] = False,
    as_json: Json = False,
) -> None:
    """Free the claims and assignments on the named videos, or else your own."""
    request = team.ReleaseClaimsRequest(videos=videos or (), person=person, everyone=everyone)
    freed = team.release_claims(project_of(context), person_of(context), request)
    claims = pluralize(freed.claims, "claim")
    assignments = pluralize(freed.assignments, "assignment")
    print_result(as_json, freed, f"Freed {claims} and {assignments}.")


@cli.command()
@with_filter_options
def items(
    context: Context,
    *,
    item_filter: ItemFilter,
    as_json: Json = False,
) -> None:
    """List questions and captions, with the same filters as in the app."""
    from cfgtui.engine.services.items import list_items

    summaries = list_items(project_of(context), item_filter)
    if as_json:
        print_json(summaries)
        return
    for item in summaries:
        state_label = f"{item.state}, flagged" if item.flagged else str(item.state)
        cells = (item.key, item.task_type, state_label, item.text)
        print_text("\t".join(map(one_line, cells)))
    if not summaries:
        print_text("No item matches.")


@cli.command()
def history(
    context: Context,
    name: Annotated[
        str,
        typer.Argument(
            metavar="KEY", help="Show the question with this key, or the caption of this video."
        ),
    ],
    as_json: Json = False,
) -> None:
    """Show an item's revisions, with their differences, verdicts and comments."""
    from cfgtui.engine.services.items import item_history
    from cfgtui.tui.reports.history import revision_text

    revisions = item_history(project_of(context), name)
    if as_json:
        print_json({"revisions": revisions})
        return
    for revision in revisions:
        print_rich(revision_text(revision))


@cli.command()
def agreement(
    context: Context,
    sample: Annotated[
        bool, typer.Option("--sample", help="Count only the items in the overlap sample.")
    ] = False,
    seed: ResamplingSeed = 0,
    as_json: Json = False,
) -> None:
    """Measure how far people's blind passes agree, and each person's pace."""
    from cfgtui.engine.services import quality
    from cfgtui.tui.reports.agreement import agreement_report

    report = quality.agreement(project_of(context), seed, sample_only=sample)
    print_result(as_json, report, agreement_report(report))


@cli.command()
def progress(
    context: Context,
    days: Annotated[
        int,
        typer.Option(
            metavar="N", min=1, help="Take the pace over this many days, up to yesterday."
        ),
    ] = 14,
    as_json: Json = False,
) -> None:
    """Show each person's pace and gold score, why items are rejected, and the finish date."""
    from cfgtui.engine.services import progress as service
    from cfgtui.tui.reports.progress import progress_document
    from cfgtui.tui.reports.renderers.terminal import TerminalDocument

    report = service.progress(project_of(context), days)
    print_result(as_json, report, TerminalDocument(progress_document(report)))
