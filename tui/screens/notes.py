"""The short forms about an item: an objection, a comment and a settlement."""

from collections.abc import Callable, Sequence

from cfgtui.engine.workflow.desk import Desk
from cfgtui.engine.workflow.editing import Edit, Note
from cfgtui.engine.workflow.sheets import Card
from cfgtui.store.content import Content
from cfgtui.store.errors import UserError
from cfgtui.store.verdicts import Decision
from cfgtui.tui.reports.items import in_dispute
from cfgtui.tui.screens.form import Field
from cfgtui.tui.screens.kept import KeptForm, WorkScreen

_OUTCOMES = {
    "": "choose with ← →",
    Decision.APPROVE.value: "approve it, and close the objections",
    Decision.REJECT.value: "reject it, and set the approvals aside",
}


async def ask_why(screen: WorkScreen, desk: Desk, decision: Decision) -> None:
    def submit(card: Card[Content], edit: Edit) -> str:
        return desk.object_to(card, decision, edit.fields["reason"])

    label = "Why?" if decision is Decision.DISPUTE else "Why? (optional)"
    await _ask(screen, desk, Note.REASON, decision.capitalize(), [Field("reason", label)], submit)


async def ask_for_comment(screen: WorkScreen, desk: Desk) -> None:
    await _ask(screen, desk, Note.COMMENT, "Comment", [Field("reason", "Comment")], desk.comment)


async def ask_to_settle(screen: WorkScreen, desk: Desk) -> None:
    def submit(card: Card[Content], edit: Edit) -> str:
        if not edit.fields["decision"]:
            raise UserError("Choose the outcome.")
        return desk.settle(card, Decision(edit.fields["decision"]), edit.fields["reason"])

    fields = [Field("decision", "Outcome", _OUTCOMES), Field("reason", "Why?")]
    await _ask(screen, desk, Note.SETTLEMENT, "Settle", fields, submit)


async def _ask(
    screen: WorkScreen,
    desk: Desk,
    note: Note,
    title: str,
    fields: Sequence[Field],
    submit: Callable[[Card[Content], Edit], str],
) -> None:
    card, edit = await screen.seat.do(desk.begin_note, note)
    form = KeptForm(screen, title, fields, edit, lambda typed: screen.act(submit, card, typed))
    form.aside.update(in_dispute(card))
    await form.open()
