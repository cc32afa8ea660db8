"""The report on the team's pace, its quality, and the day on which it will finish."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date

from cfgtui.engine.services.progress import PersonProgress, Progress
from cfgtui.tui.formatting import UNKNOWN, format_bounds, format_count, format_percent, pluralize
from cfgtui.tui.reports.blocks import Block, Grid, Paragraph

_PEOPLE_HEADINGS = ("", "items", "today", "a day", "overturned", "gold", "% right", "95%")


def progress_document(progress: Progress) -> list[Block]:
    """Lay out the forecast, a row for each person, and the reasons for rejections."""
    blocks: list[Block] = [
        Paragraph(f"{progress.verified:,} of {progress.goal:,} questions are verified.", "title"),
        *forecast_paragraphs(progress),
        *(Paragraph(note, "aside") for note in progress.notes),
    ]
    if progress.people:
        people = progress.people.values()
        rows = [_person_row(name, person) for name, person in progress.people.items()]
        team_counts = (sum(one.items for one in people), sum(one.today for one in people))
        overturned = sum(one.overturned for one in people)
        team_row = ["the team", *map(format_count, team_counts), _pace(progress.items_per_day)]
        blocks.append(Grid("People", _PEOPLE_HEADINGS, [*rows, [*team_row, f"{overturned:,}"]]))
    for name, person in progress.people.items():
        if person.gold and person.gold.singled_out:
            text = f"{name} does no better on gold items than someone who approves everything."
            blocks.append(Paragraph(f"{text} `cfgtui items --person` lists their work.", "warning"))
        if person.qualifying:
            blocks.append(Paragraph(f"{name} has yet to pass the qualifying round.", "aside"))
    blocks += _reasons_grid("Rejected items, by task", progress.reasons_by_task)
    blocks += _reasons_grid("Rejected items, by drafting model", progress.reasons_by_model)
    return blocks


def forecast_paragraphs(progress: Progress) -> Iterator[Paragraph]:
    """Say when the goal will be reached, and whether that meets the deadline."""
    forecast, deadline = progress.forecast, progress.deadline
    if progress.verified >= progress.goal:
        yield Paragraph("The goal is reached." if progress.goal else "There are no questions yet.")
        return
    period = f"over the last {pluralize(progress.days, 'day')}" if progress.days else "today"
    if not forecast.per_day:
        yield Paragraph(f"No question was verified {period}, so there is no finish date.")
        return
    text = f"At {_pace(forecast.per_day)} a day, as {period}, the finish is {_day(forecast.finish)}"
    if forecast.earliest:
        yield Paragraph(f"{text} (95% range: {forecast.earliest} to {_day(forecast.latest)}).")
    else:
        yield Paragraph(f"{text}. A range needs three whole days of work.")
    if deadline is None:
        return
    if forecast.finish is None or forecast.finish > deadline:
        yield Paragraph(f"That misses the deadline, {deadline}.", "warning")
    elif forecast.latest is None or forecast.latest > deadline:
        yield Paragraph(f"That meets the deadline, {deadline}, but a miss is possible.", "warning")
    else:
        yield Paragraph(f"The whole range meets the deadline, {deadline}.")


def _person_row(name: str, person: PersonProgress) -> list[str]:
    counts = map(format_count, (person.items, person.today))
    row = [name, *counts, _pace(person.per_day), f"{person.overturned:,}"]
    if gold := person.gold:
        interval = format_bounds(gold.ci, ".0f", 100)
        row += [f"{gold.right}/{gold.n}", format_percent(gold.accuracy, 0), interval]
    return row


def _reasons_grid(title: str, counts_by_group: Mapping[str, Mapping[str, int]]) -> Iterator[Grid]:
    totals = Counter[str]()
    for counts in counts_by_group.values():
        totals.update(counts)
    if totals:
        reasons = [reason for reason, _ in totals.most_common()]
        rows = [
            [group, *(f"{counts.get(reason, 0):,}" for reason in reasons)]
            for group, counts in counts_by_group.items()
        ]
        yield Grid(title, ["", *reasons], rows)


def _pace(per_day: float | None) -> str:
    return UNKNOWN if per_day is None else format_count(per_day)


def _day(day: date | None) -> str:
    return str(day) if day else "over ten years away"
