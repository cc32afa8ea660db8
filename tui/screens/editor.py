"""The form for a question or a caption, which shows warnings while a person types."""

from rich.console import Group
from rich.text import Text

from cfgtui.engine.annotation import forms
from cfgtui.engine.annotation.editing import CAPTION_SLOT, NEW_QUESTION_SLOT, ConflictError, Edit
from cfgtui.engine.annotation.session import AnnotationSession
from cfgtui.engine.annotation.views import VideoView
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import QuestionForm, Settings
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.keys import key_label
from cfgtui.tui.reports.items import content_body
from cfgtui.tui.screens.autosave import AutosaveForm
from cfgtui.tui.screens.form import Field
from cfgtui.tui.screens.work import WorkScreen
from cfgtui.tui.widgets.fields import ChoiceField

_CAPTION_FORM_SHARE = 0.36
_FORM_LABELS = {
    QuestionForm.CLOSED.value: "closed: with options",
    QuestionForm.OPEN.value: "open",
    QuestionForm.GATED.value: "gated: false premise",
}


class ItemForm(AutosaveForm):
    """Edits a caption or a question, or adds one."""

    MULTILINE = True

    def __init__(
        self,
        owner: WorkScreen,
        session: AnnotationSession,
        video_view: VideoView,
        edit: Edit,
        focus: str = "text",
    ) -> None:
        self._settings = owner.app_context.project.settings
        self._video_view = video_view
        self._shown_warnings: list[str] = []
        if edit.slot == CAPTION_SLOT:
            title = "Caption"
            fields = [Field("text", "Who does what, with what, how and when?")]
        else:
            title = "New question" if edit.slot == NEW_QUESTION_SLOT else "Question"
            fields = _question_fields(self._settings, edit)

        async def save(finished_edit: Edit) -> str:
            return await owner.act(session.save, finished_edit)

        super().__init__(owner, title, fields, edit, save, focus)
        if edit.slot == CAPTION_SLOT:
            self.width_share = _CAPTION_FORM_SHARE
        self.after_change()

    def after_change(self) -> None:
        """Show only the fields that the question's form uses, and update the warnings."""
        edit = self.edit
        if edit.slot == CAPTION_SLOT:
            return
        for name, widget in self.inputs.items():
            applies = forms.field_applies(name, edit.fields)
            widget.display = applies
            self.labels[name].display = applies
        warnings = self._video_view.warnings_for(edit)
        if warnings != self._shown_warnings:  # Every update costs a layout of the screen.
            self._shown_warnings = warnings
            self.warnings.update(plain_text("\n".join(f"! {warning}" for warning in warnings)))
            self.warnings.display = bool(warnings)

    async def action_submit(self) -> None:
        """Save the item. If someone saved first, show their version; saving again overwrites it."""
        try:
            await super().action_submit()
        except ConflictError as conflict:
            self.initial_edit = self.initial_edit.rebased_on(conflict.current)
            other_version = content_body(conflict.current.content)
            self.preamble.update(
                Group(Text("Theirs", "bold yellow"), other_version, Text("Yours", "bold"))
            )
            self.preamble.scroll_visible(animate=False)
            raise UserError(
                f"{conflict} {key_label('form.save')} saves yours over it; "
                f"{key_label('form.discard')} keeps theirs."
            ) from None

    def on_choice_field_changed(self, event: ChoiceField.Changed) -> None:
        """When the task changes, switch to the form that its questions have by default."""
        if event.field.name != "task":
            return
        form_field = self.inputs["form"]
        default_form = self._settings.form_of(event.field.value)
        if default_form and isinstance(form_field, ChoiceField):
            form_field.choose(default_form)


def _question_fields(settings: Settings, edit: Edit) -> list[Field]:
    task_labels = {code: f"{code} {task.name}" for code, task in settings.tasks.items()}
    option_fields = []
    right_labels = {"": "none yet"}
    for number, name in enumerate(forms.option_fields(edit.fields), 1):
        option_fields.append(Field(name, f"Option {number}"))
        right_labels[str(number)] = str(number)
    return [
        Field("task", "Task", task_labels),
        Field("form", "Form", _FORM_LABELS),
        Field("text", "Question"),
        *option_fields,
        Field("right", "Right option", right_labels),
        Field("false_premise", "False premise"),
        Field("really", "What really happens"),
        Field("answer", "Reference answer"),
        Field("tags", "Tags: NAME=VALUE, with commas between"),
    ]
