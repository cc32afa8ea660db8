"""Ask for a change to many items, show what it would do, and make it once that is confirmed."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import ClassVar

from textual.binding import BindingType

from cfgtui.engine.annotation.effects import ChangeOptions, ChangeReport
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.services import bulk
from cfgtui.engine.services.bulk import BulkRequest
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.errors import UserError
from cfgtui.tui.keys import bind, key_label
from cfgtui.tui.reports.changes import change_text, count_things
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.menu import Entries
from cfgtui.tui.screens.page import PageScreen

Change = Callable[[ChangeOptions], ChangeReport]


def bulk_entries(screen: BaseScreen, item_filter: ItemFilter) -> Entries:
    """Return a menu's entries for each change that can be made to the filter's items."""
    project = screen.app_context.project
    settings = project.settings

    def entry(
        fields: Sequence[Field], change: Callable[[BulkRequest, Fields], ChangeReport]
    ) -> Callable[[], Awaitable[None]]:
        def bind_values(values: Fields) -> Change:
            return lambda options: change(
                BulkRequest(item_filter=item_filter, **vars(options)), values
            )

        if fields:
            return _ChangeForm(screen, fields, bind_values).open
        return partial(preview_change, screen, bind_values({}))

    tasks = {code: f"{code} {task.name}" for code, task in settings.tasks.items()}
    reasons = {reason: reason for reason in ("", *settings.reject_reasons)} | {"": "none"}
    return {
        "set the task": entry(
            [Field("task", "Task", tasks)],
            lambda request, values: bulk.bulk_set(project, request, [f"task={values['task']}"]),
        ),
        "add a tag": entry(
            [Field("name", "The tag's name"), Field("value", "Its value (optional)")],
            lambda request, values: bulk.bulk_set(
                project, request, [f"tag.{values['name'].strip()}={values['value'].strip()}"]
            ),
        ),
        "remove a tag": entry(
            [Field("name", "The tag's name")],
            lambda request, values: bulk.bulk_set(
                project, request, remove_tags=[values["name"].strip()]
            ),
        ),
        "set another field": entry(
            [
                Field(
                    "set", "FIELD=VALUE, for question, answer, gated, false_premise, really or clip"
                )
            ],
            lambda request, values: bulk.bulk_set(project, request, [values["set"]]),
        ),
        "replace a text": entry(
            [Field("old", "Find this, in this letter case"), Field("new", "Put this in its place")],
            lambda request, values: bulk.bulk_replace(
                project, request, values["old"], values["new"]
            ),
        ),
        "reject": entry(
            [Field("category", "Kind of fault", reasons), Field("reason", "Why? (optional)")],
            lambda request, values: bulk.bulk_reject(
                project, request, ": ".join(text for text in values.values() if text)
            ),
        ),
        "archive": entry([], lambda request, _: bulk.bulk_archive(project, request)),
        "restore": entry([], lambda request, _: bulk.bulk_restore(project, request)),
    }


async def preview_change(
    screen: BaseScreen, change: Change, form: FormScreen | None = None
) -> None:
    """Show what a change would do, and ask. `form` is closed once the change is made."""
    preview = await screen.app_context.run_action(change, ChangeOptions(dry_run=True))
    if preview.is_empty and not preview.left_alone:
        raise UserError("That would change nothing.")
    await screen.app.push_screen(_ConfirmationPage(screen, change, preview, form))


class _ChangeForm(FormScreen):
    """It stays open behind the preview, so that its text can be corrected."""

    def __init__(
        self, owner: BaseScreen, fields: Sequence[Field], make_change: Callable[[Fields], Change]
    ) -> None:
        first_choices = {
            field.name: next(iter(field.choices), "") for field in fields if field.choices
        }
        super().__init__(owner, "Bulk change", fields, first_choices, self._preview)
        self._make_change = make_change

    async def action_submit(self) -> None:
        """Show the preview."""
        await self._preview(self.values)

    async def _preview(self, values: Fields) -> str:
        await preview_change(self.owner, self._make_change(values), self)
        return ""


class _ConfirmationPage(PageScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("confirm.yes", "confirm", "make the change"),
        bind("confirm.no", "dismiss", "leave it"),
    ]

    def __init__(
        self, owner: BaseScreen, change: Change, preview: ChangeReport, form: FormScreen | None
    ) -> None:
        super().__init__("Nothing is changed yet")
        self.panel.show(change_text(preview))
        self._owner, self._change, self._preview, self._form = owner, change, preview, form

    async def action_confirm(self) -> None:
        """Make the change, unless it would now differ from the one that was shown."""
        options = ChangeOptions(confirm=self._preview.__eq__)
        report = await self._owner.app_context.run_action(self._change, options)
        if report.change is None:
            self._preview = report
            self.panel.show(change_text(report))
            if report.is_empty:
                raise UserError("That would change nothing.")
            raise UserError("The project has changed since. This is what it would do now.")
        await self.app.pop_screen()
        if self._form:
            await self.app.pop_screen()
        self._owner.message.show_message(
            f"Changed {count_things(report)}. {key_label('dashboard.changes')} lists the changes."
        )
