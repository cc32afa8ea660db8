"""How fast and how well the team works, and when it will reach its goal."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from cfgtui.engine.analysis import team_statistics
from cfgtui.engine.analysis.team_statistics import Forecast, GoldScore
from cfgtui.engine.annotation.gold import must_qualify
from cfgtui.store.dataset import items
from cfgtui.store.dataset.items import ItemKind, ItemState
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.review import activity, gold
from cfgtui.store.review.activity import Judged, Rejection

_NO_CATEGORY = "other"


@dataclass(frozen=True)
class PersonProgress:
    """One person's work. An item counts once, on the day of their latest verdict on it."""

    items: int
    today: int
    per_day: float | None
    """The mean over the days of the period on which they gave any verdict."""
    overturned: int
    """Their verdicts that were set aside, and their approvals of what another then rewrote."""
    gold: GoldScore | None
    qualifying: bool
    """Whether they have yet to pass the qualifying round."""


@dataclass(frozen=True)
class Progress:
    """The team's progress towards its goal of verified questions."""

    goal: int
    verified: int
    deadline: date | None
    days: int
    """How many whole days, up to yesterday, the paces are taken over."""
    items_per_day: float | None
    """The team's verdicts on items, for each day of the period."""
    forecast: Forecast
    people: dict[str, PersonProgress]
    reasons_by_task: dict[str, dict[str, int]]
    """How many rejected items have each reason."""
    reasons_by_model: dict[str, dict[str, int]]
    notes: list[str]


def progress(project: Project, days: int = 14, today: date | None = None) -> Progress:
    """Report the pace over the last `days` whole days, and the finish date at that pace.

    The period starts no earlier than the project's first verdict.
    """
    if days < 1:
        raise UserError("The pace needs at least one day.")
    db, goal_settings = project.db, project.settings.goal
    today = today or _day_of(datetime.now().timestamp())
    with db.read():
        counts = items.count_by_state(db, ItemKind.QUESTION)
        judged = activity.judged_items(db)
        verified_on = Counter(map(_day_of, activity.verification_times(db)))
        rejections = activity.rejections(db)
        judged_on = Counter(_day_of(record.created_at) for record in judged)
        first_day = min([today, *judged_on])
        period = [today - timedelta(n) for n in range(1, min(days, (today - first_day).days) + 1)]
        people = _people(project, judged, period, today)

    live = sum(count for state, count in counts.items() if state.live)
    goal = goal_settings.questions or live
    verified = counts[ItemState.VERIFIED]
    daily_counts = [verified_on[day] for day in period]
    notes = []
    if not period and verified_on[today]:
        daily_counts = [verified_on[today]]
        notes.append("The pace is that of today so far, as there is no whole day yet.")
    if goal_settings.questions is None:
        notes.append("The goal is all live questions. Set another under [goal] in cfgtui.toml.")
    elif goal > live:
        notes.append(f"The goal needs {goal - live:,} more live questions than the project has.")
    return Progress(
        goal=goal,
        verified=verified,
        deadline=goal_settings.deadline,
        days=len(period),
        items_per_day=sum(judged_on[day] for day in period) / len(period) if period else None,
        forecast=team_statistics.forecast(daily_counts, max(0, goal - verified), today),
        people=people,
        reasons_by_task=_count_reasons(rejections, lambda rejection: rejection.task),
        reasons_by_model=_count_reasons(rejections, lambda rejection: rejection.drafted_by),
        notes=notes,
    )


def _people(
    project: Project, judged: Sequence[Judged], period: Sequence[date], today: date
) -> dict[str, PersonProgress]:
    records_by_person = defaultdict(list)
    for record in judged:
        records_by_person[record.person].append(record)
    gold_by_person = defaultdict(list)
    for answer in gold.answers(project.db):
        gold_by_person[answer.person].append(answer.is_right)

    people = {}
    for name in sorted(records_by_person.keys() | gold_by_person.keys()):
        records, right = records_by_person[name], gold_by_person[name]
        by_day = Counter(_day_of(record.created_at) for record in records)
        working_days = [by_day[day] for day in period if by_day[day]]
        people[name] = PersonProgress(
            items=len(records),
            today=by_day[today],
            per_day=sum(working_days) / len(working_days) if working_days else None,
            overturned=sum(record.overturned for record in records),
            gold=team_statistics.score_gold(sum(right), len(right)) if right else None,
            qualifying=must_qualify(project.db, project.settings.gold, name),
        )
    return people


def _count_reasons(
    rejections: Sequence[Rejection], group_of: Callable[[Rejection], str | None]
) -> dict[str, dict[str, int]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for rejection in rejections:
        if group := group_of(rejection):
            counts[group][rejection.category or _NO_CATEGORY] += 1
    return {group: dict(counts[group].most_common()) for group in sorted(counts)}


def _day_of(timestamp: float) -> date:
    """Return the day in this machine's time zone."""
    return datetime.fromtimestamp(timestamp).astimezone().date()
