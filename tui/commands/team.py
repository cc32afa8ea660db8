"""Commands about people's work: who has what, what they did, and how far they agree."""

from typing import Annotated

import typer

from cfgtui.engine.services import team
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.review.assignments import Queue
from cfgtui.tui.commands.context import (
    Context,
    Json,
    PersonFilter,
    ResamplingSeed,
    StateFilter,
    TagFilter,
    TaskFilter,
    TextFilter,
    VideoFilter,
    person_of,
    project_of,
)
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
    as_json: Json = False,
) -> None:
    """Reserve videos for a person, who is offered them before all others."""
    request = team.AssignRequest(person=person, videos=videos or (), count=count, queue=queue)
    report = team.assign(project_of(context), request)
    if report.unknown_person:
        print_warning(
            f"{report.person} is no account, and has not worked here. If that is a slip, undo it "
            f"with `cfgtui release --person {report.person}`."
        )
    message = (
        f"Assigned {pluralize(len(report.videos), 'video')} to {report.person} ({report.queue}): "
        f"{join_names(report.videos)}."
    )
    print_result(as_json, report, message)


@cli.command()
def release(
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
def items(
    context: Context,
    task: TaskFilter = "",
    state: StateFilter = "",
    tag: TagFilter = "",
    person: PersonFilter = "",
    video: VideoFilter = "",
    text: TextFilter = "",
    as_json: Json = False,
) -> None:
    """List questions and captions, with the same filters as in the app."""
    from cfgtui.engine.services.items import list_items

    summaries = list_items(project_of(context), ItemFilter(task, state, tag, person, video, text))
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
