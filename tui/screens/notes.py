"""The short forms about an item: an objection, a comment, a settlement and a clip range."""

from collections.abc import Callable, Sequence

from cfgtui.engine.annotation.editing import Edit, NoteKind
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.session import AnnotationSession
from cfgtui.engine.annotation.views import ItemView
from cfgtui.store.dataset.content import Content
from cfgtui.store.review.verdicts import Decision
from cfgtui.tui.reports.items import text_with_verdicts
from cfgtui.tui.screens.autosave import AutosaveForm
from cfgtui.tui.screens.form import Field, FormScreen
from cfgtui.tui.screens.work import WorkScreen

_SETTLEMENT_CHOICES = {
    "": "choose with ← →",
    Decision.APPROVE.value: "approve it, and close the objections",
    Decision.REJECT.value: "reject it, and set the approvals aside",
}


async def open_reason_form(
    screen: WorkScreen, session: AnnotationSession, decision: Decision
) -> None:
    """Ask why the current item is rejected or disputed, and then give that verdict."""

    def submit(item_view: ItemView[Content], edit: Edit) -> str:
        category = edit.fields["category"]
        return session.object_to(item_view, decision, edit.fields["reason"], category)

    reasons = screen.app_context.project.settings.reject_reasons
    fields = [
        Field("reason", "Why?" if decision is Decision.DISPUTE else "Why? (optional)"),
        Field("category", "Kind of fault", {"": "none"} | {one: one for one in reasons}),
    ]
    await _open_note_form(screen, session, NoteKind.REASON, decision.capitalize(), fields, submit)


async def open_comment_form(screen: WorkScreen, session: AnnotationSession) -> None:
    """Ask for a comment, and add it to the current item."""
    fields = [Field("reason", "Comment")]
    await _open_note_form(screen, session, NoteKind.COMMENT, "Comment", fields, session.comment)


async def open_settlement_form(screen: WorkScreen, session: AnnotationSession) -> None:
    """Ask for an outcome and a reason, and settle the dispute over the current item."""

    def submit(item_view: ItemView[Content], edit: Edit) -> str:
        choice = edit.fields["decision"]
        decision = Decision(choice) if choice else None
        return session.settle(item_view, decision, edit.fields["reason"])

    fields = [Field("decision", "Outcome", _SETTLEMENT_CHOICES), Field("reason", "Why?")]
    await _open_note_form(screen, session, NoteKind.SETTLEMENT, "Settle", fields, submit)


async def open_clip_form(screen: WorkScreen, session: AnnotationSession) -> None:
    """Ask for the question's clip range. The evidence span is offered if it has none."""
    question = await screen.app_context.run_action(session.begin_clip_range)

    async def submit(values: Fields) -> str:
        return await screen.act(session.set_clip_range, question, values["start"], values["end"])

    span = question.item.content.clip or question.span
    values = {"start": f"{span[0]:.3f}", "end": f"{span[1]:.3f}"} if span else {}
    fields = [
        Field("start", "From (4.5 or 1:04). Leave both empty for the whole video"),
        Field("end", "To"),
    ]
    await FormScreen(screen, "Clip range", fields, values, submit).open()


async def _open_note_form(
    screen: WorkScreen,
    session: AnnotationSession,
    kind: NoteKind,
    title: str,
    fields: Sequence[Field],
    submit: Callable[[ItemView[Content], Edit], str],
) -> None:
    item_view, edit = await screen.app_context.run_action(session.begin_note, kind)

    async def submit_note(finished_edit: Edit) -> str:
        return await screen.act(submit, item_view, finished_edit)

    form = AutosaveForm(screen, title, fields, edit, submit_note)
    form.preamble.update(text_with_verdicts(item_view))
    await form.open()
