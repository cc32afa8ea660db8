"""The form that limits a queue to the items that match a filter.

Its messages say "show only", because "filtered" is the state of a question that is too easy.
"""

from dataclasses import asdict

from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.search import STATES
from cfgtui.engine.annotation.session import AnnotationSession
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.dataset.items import ItemState
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.work import WorkScreen


async def open_item_filter_form(screen: WorkScreen, session: AnnotationSession) -> None:
    """Open the form, filled with the session's current filter."""

    async def submit(values: Fields) -> str:
        item_filter = ItemFilter(**{name: text.strip() for name, text in values.items()}, ids=None)
        message = await screen.act(session.set_filter, item_filter)
        return f"Showing only {item_filter}. {message}" if item_filter else message

    tasks = [*screen.app_context.project.settings.tasks, "caption"]
    states = [state for state in STATES if state != ItemState.ARCHIVED]
    fields = [
        Field("text", "Text or key"),
        Field("task", "Task", {"": "any"} | {task: task for task in tasks}),
        Field("state", "State", {"": "any"} | {state: state for state in states}),
        Field("tag", "Tag: NAME or NAME=VALUE"),
        Field("by", "Person or model that worked on it"),
        Field("video", "Part of the video's name"),
        Field("change", "Number of a change, such as an import"),
    ]
    values = asdict(session.queue_context.item_filter)
    await FormScreen(screen, "Show only", fields, values, submit).open()
