"""The form for a question or a caption, with its checks as one types."""

from rich.console import Group
from rich.text import Text

from cfgtui.engine.annotation import checks, editing, forms
from cfgtui.engine.annotation.editing import CAPTION_SLOT, NEW_SLOT, ConflictError, Edit
from cfgtui.engine.annotation.session import AnnotationSession
from cfgtui.engine.annotation.views import VideoView
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import QuestionForm, Settings
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.keys import key_label
from cfgtui.tui.reports.items import content_body
from cfgtui.tui.screens.autosave import AutosaveForm, WorkScreen
from cfgtui.tui.screens.form import Field
from cfgtui.tui.widgets.fields import ChoiceField

_FORMS = {
    QuestionForm.CLOSED: "closed: with options",
    QuestionForm.OPEN: "open",
    QuestionForm.GATED: "gated: false premise",
}


class ItemForm(AutosaveForm):
    PROSE = True

    def __init__(
        self,
        over: WorkScreen,
        session: AnnotationSession,
        video_view: VideoView,
        edit: Edit,
        focus: str = "text",
    ) -> None:
        self._settings = over.app_context.project.settings
        self._others = [
            item.content for item in video_view.live if editing.slot_of(item) != edit.slot
        ]
        self._warned: list[str] = []
        if edit.slot == CAPTION_SLOT:
            title, fields = "Caption", [Field("text", "Who does what, with what, how and when?")]
        else:
            title = "New question" if edit.slot == NEW_SLOT else "Question"
            fields = _question_fields(self._settings, edit)
        super().__init__(over, title, fields, edit, lambda e: over.act(session.save, e), focus)
        self.typed()

    def typed(self) -> None:
        if self.begun.slot == CAPTION_SLOT:
            return
        values = self.values
        for name, field in self.inputs.items():
            field.display = self.labels[name].display = forms.field_applies(name, values)
        found = checks.warnings(forms.unfinished_question(values), self._others)
        if found != self._warned:  # an update lays the screen out anew
            self._warned = found
            self.warnings.update(plain_text("\n".join(f"! {warning}" for warning in found)))
            self.warnings.display = bool(found)

    async def action_submit(self) -> None:
        try:
            await super().action_submit()
        except ConflictError as conflict:
            self.begun = self.begun.rebased_on(conflict.theirs)
            theirs = content_body(conflict.theirs.content)
            self.aside.update(Group(Text("Theirs", "bold yellow"), theirs, Text("Yours", "bold")))
            self.aside.scroll_visible(animate=False)
            raise UserError(
                f"{conflict} {key_label('form.save')} saves yours over it; "
                f"{key_label('form.discard')} keeps theirs."
            ) from None

    def on_choice_field_changed(self, event: ChoiceField.Changed) -> None:
        form, default = self.inputs["form"], self._settings.form_of(event.field.value)
        if event.field.name == "task" and default and isinstance(form, ChoiceField):
            form.choose(default)


def _question_fields(settings: Settings, edit: Edit) -> list[Field]:
    tasks = {code: f"{code} {task.name}" for code, task in settings.tasks.items()}
    options = list(enumerate(forms.option_fields(edit.fields), 1))
    return [
        Field("task", "Task", tasks),
        Field("form", "Form", {form.value: label for form, label in _FORMS.items()}),
        Field("text", "Question"),
        *(Field(name, f"Option {number}") for number, name in options),
        Field("right", "Right option", {"": "none yet"} | {str(n): str(n) for n, _ in options}),
        Field("false_premise", "False premise"),
        Field("really", "What really happens"),
        Field("answer", "Reference answer"),
        Field("tags", "Tags: NAME=VALUE, with commas between"),
    ]
