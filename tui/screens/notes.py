"""The short forms about an item: an objection, a comment and a settlement."""

from collections.abc import Callable, Sequence

from cfgtui.engine.annotation.editing import Edit, NoteKind
from cfgtui.engine.annotation.session import AnnotationSession
from cfgtui.engine.annotation.views import ItemView
from cfgtui.store.dataset.content import Content
from cfgtui.store.errors import UserError
from cfgtui.store.review.verdicts import Decision
from cfgtui.tui.reports.items import dispute_body
from cfgtui.tui.screens.autosave import AutosaveForm, WorkScreen
from cfgtui.tui.screens.form import Field

_OUTCOMES = {
    "": "choose with ← →",
    Decision.APPROVE.value: "approve it, and close the objections",
    Decision.REJECT.value: "reject it, and set the approvals aside",
}


async def open_reason_form(
    screen: WorkScreen, session: AnnotationSession, decision: Decision
) -> None:
    def submit(item_view: ItemView[Content], edit: Edit) -> str:
        return session.object_to(item_view, decision, edit.fields["reason"])

    label = "Why?" if decision is Decision.DISPUTE else "Why? (optional)"
    await _ask(
        screen, session, NoteKind.REASON, decision.capitalize(), [Field("reason", label)], submit
    )


async def open_comment_form(screen: WorkScreen, session: AnnotationSession) -> None:
    await _ask(
        screen, session, NoteKind.COMMENT, "Comment", [Field("reason", "Comment")], session.comment
    )


async def open_settlement_form(screen: WorkScreen, session: AnnotationSession) -> None:
    def submit(item_view: ItemView[Content], edit: Edit) -> str:
        if not edit.fields["decision"]:
            raise UserError("Choose the outcome.")
        return session.settle(item_view, Decision(edit.fields["decision"]), edit.fields["reason"])

    fields = [Field("decision", "Outcome", _OUTCOMES), Field("reason", "Why?")]
    await _ask(screen, session, NoteKind.SETTLEMENT, "Settle", fields, submit)


async def _ask(
    screen: WorkScreen,
    session: AnnotationSession,
    note: NoteKind,
    title: str,
    fields: Sequence[Field],
    submit: Callable[[ItemView[Content], Edit], str],
) -> None:
    item_view, edit = await screen.app_context.run_action(session.begin_note, note)
    form = AutosaveForm(
        screen, title, fields, edit, lambda typed: screen.act(submit, item_view, typed)
    )
    form.aside.update(dispute_body(item_view))
    await form.open()
