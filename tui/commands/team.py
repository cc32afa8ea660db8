"""Commands about people's work: who has what, what they did, and how far they agree."""

from typing import Annotated

import typer

from cfgtui.store.authors import make_person
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.review.assignments import Queue
from cfgtui.tui.commands.context import (
    By,
    Context,
    InState,
    InVideo,
    Json,
    ResamplingSeed,
    Tag,
    Task,
    WithText,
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

Videos = Annotated[
    list[str] | None, typer.Argument(metavar="[VIDEO]...", help="Names, or patterns with *.")
]


@cli.command()
def assign(
    context: Context,
    name: Annotated[str, typer.Argument(metavar="PERSON", help="An account, or a --user name.")],
    videos: Videos = None,
    count: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The next N videos that have work.")
    ] = None,
    queue: Annotated[Queue, typer.Option(help="The work that they are for.")] = Queue.ANNOTATE,
    as_json: Json = False,
) -> None:
    """Keep videos for a person, who meets them before all others."""
    from cfgtui.engine.annotation import team

    to, db = make_person(name), project_of(context).db
    given = team.assign(db, to, queue, videos or (), count)
    if team.is_unknown_person(db, to):
        print_warning(
            f"{to.name} is no account, and has not worked here. If that is a slip, undo it with "
            f"`cfgtui release --person {to.name}`."
        )
    if as_json:
        print_json({"person": to.name, "queue": queue, "videos": given})
    else:
        print_text(
            f"Assigned {pluralize(len(given), 'video')} to {to.name} ({queue}): {join_names(given)}."
        )


@cli.command()
def release(
    context: Context,
    videos: Videos = None,
    holder: Annotated[
        str | None, typer.Option("--person", metavar="NAME", help="Only theirs.")
    ] = None,
    everyones: Annotated[bool, typer.Option("--all", help="Everyone's.")] = False,
    as_json: Json = False,
) -> None:
    """Free claims and assignments: those on the named videos, else your own."""
    from cfgtui.engine.annotation import team

    if not (videos or holder or everyones):
        holder = person_of(context).name
    freed = team.release(project_of(context).db, videos or (), holder)
    said = f"Freed {pluralize(freed.claims, 'claim')} and {pluralize(freed.assignments, 'assignment')}."
    print_result(as_json, freed, said)


@cli.command("items")
def list_items(
    context: Context,
    task: Task = "",
    state: InState = "",
    tag: Tag = "",
    by: By = "",
    video: InVideo = "",
    text: WithText = "",
    as_json: Json = False,
) -> None:
    """List questions and captions, narrowed as in the app."""
    from cfgtui.engine.annotation.search import find_items

    found = find_items(project_of(context), ItemFilter(task, state, tag, by, video, text))
    if as_json:
        print_json(found)
        return
    for each in found:
        marks = f"{each.state}{', flagged' * each.flagged}"
        print_text("\t".join(map(one_line, (each.key, each.task_type, marks, each.text))))
    if not found:
        print_text("No item matches.")


@cli.command()
def history(
    context: Context,
    name: Annotated[str, typer.Argument(metavar="KEY", help="Or a video, for its caption.")],
    as_json: Json = False,
) -> None:
    """Show an item's revisions, with their differences and all that was said of them."""
    from cfgtui.engine.annotation import history as histories
    from cfgtui.engine.annotation.search import find_item
    from cfgtui.tui.reports.history import revision_text

    db = project_of(context).db
    revision_histories = histories.of_item(db, find_item(db, name).id)
    if as_json:
        print_json({"revisions": revision_histories})
        return
    for revision_history in revision_histories:
        print_rich(revision_text(revision_history))


@cli.command()
def agreement(
    context: Context,
    sample: Annotated[
        bool, typer.Option("--sample", help="Only the items in the overlap sample.")
    ] = False,
    seed: ResamplingSeed = 0,
    as_json: Json = False,
) -> None:
    """Measure how far people's blind passes agree, and each person's pace."""
    from cfgtui.engine.results import quality
    from cfgtui.tui.reports.agreement import agreement_report

    report = quality.agreement(project_of(context), seed, only_the_sample=sample)
    print_result(as_json, report, agreement_report(report))
