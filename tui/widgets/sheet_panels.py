"""The panels that show a video's caption, the question in view and the models' answers."""

from collections import deque
from collections.abc import Callable

from rich.console import Group, RenderableType
from rich.text import Text

from cfgtui.engine.workflow.cursor import Pane, View
from cfgtui.engine.workflow.editing import CAPTION_SLOT, NEW_SLOT
from cfgtui.engine.workflow.hold import held_by
from cfgtui.store.settings import Settings
from cfgtui.tui.keys import shown
from cfgtui.tui.reports import answers, items
from cfgtui.tui.widgets.bars import Line
from cfgtui.tui.widgets.panel import Page, Panel
from cfgtui.tui.wording import plain

_PAGES_KEPT = 9


class QuestionStrip(Line):
    """The video's questions in one line."""

    view: View | None = None

    def text_within(self, width: int) -> Text:
        if self.view is None:
            return Text()
        return items.strip(self.view.sheet.questions, self.view.question_id, width)


class SheetPanels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pages: deque[tuple[object, Page]] = deque(maxlen=_PAGES_KEPT)
        """Each with all that it was made from."""
        self.caption = Panel(Pane.CAPTION, "Caption")
        self.question = Panel(Pane.QUESTION, "Question")
        self.answers = Panel(Pane.ANSWERS, "Model answers")
        self.strip = QuestionStrip()

    def show(self, view: View | None) -> None:
        self.strip.view = view
        self.strip.refresh()
        pages = self._pages_of(view) if view else {}
        for panel in (self.question, self.answers):
            panel.set_class(not (view and view.question and view.question.answers), "unanswered")
        for panel in (self.caption, self.question, self.answers):
            panel.set_class(view is not None and panel.id == view.pane, "selected")
            panel.turn_to(pages.get(panel) or Page())

    def prepare(self, view: View) -> None:
        """Draw a view now that is likely to be shown next."""
        for panel, page in self._pages_of(view).items():
            panel.prepare(page)

    def _pages_of(self, view: View) -> dict[Panel, Page]:
        sheet, card = view.sheet, view.question
        shared = (sheet.video.id, sheet.unsaved, sheet.held)
        return {
            self.caption: self._kept(("caption", *shared, sheet.caption), _caption_page, view),
            self.question: self._kept(("question", *shared, card), self._question_page, view),
            self.answers: self._kept(("answers", view.run, card), _answers_page, view),
        }

    def _kept(self, makings: object, make: Callable[[View], Page], view: View) -> Page:
        page = next((page for kept, page in reversed(self._pages) if kept == makings), None)
        self._pages.append((makings, page := page or make(view)))
        return page

    def _question_page(self, view: View) -> Page:
        parts: list[RenderableType] = []
        title, origin, new = "Question", "", shown("item.new")
        if claim := view.sheet.held:
            parts.append(plain(f"! {held_by(claim)}, so you can only look.", "bold yellow"))
        if typed := view.sheet.unsaved.get(NEW_SLOT):
            prose = {name: text for name, text in typed.items() if name not in ("task", "form")}
            parts += [
                items.unsaved_text(f"Unsaved new question ({new} resumes it):", prose, {}),
                "",
            ]
        if card := view.question:
            parts.append(items.card_body(card, view.sheet.unsaved))
            title, origin = items.question_title(card, self._settings), items.origin(card)
        elif view.sheet.live:
            parts.append(plain("This video's questions need nothing from you here."))
        else:
            parts.append(plain(f"No question here. {new} adds one; {shown('item.draft')} drafts."))
        return Page(Group(*parts), title, origin, view.question_id)


def _caption_page(view: View) -> Page:
    sheet, edit = view.sheet, shown("item.edit")
    if card := sheet.caption:
        body, title = items.card_body(card, sheet.unsaved), f"Caption · {items.state_of(card)}"
        return Page(body, title, items.origin(card), sheet.video.id)
    if typed := sheet.unsaved.get(CAPTION_SLOT):
        return Page(
            items.unsaved_text(f"Unsaved caption ({edit} resumes it):", typed, {}), "Caption"
        )
    advice = f"With this selected, {edit} writes one. {shown('item.draft')} drafts one."
    return Page(plain(f"No caption yet. {advice}"), "Caption")


def _answers_page(view: View) -> Page:
    card, hint = view.question, ""
    if card and card.state is None:
        body = Text("Hidden until you give your verdict.", "dim")
    elif card and card.answers:
        body = answers.listing(card.answers, view.run)
        gate = f" · {shown('work.gate')} marks the gate"
        hint = f"{shown('work.pane')} selects" + gate * card.item.content.gated
    else:
        body = Text("None yet.", "dim")
    return Page(body, "Model answers", hint, (view.question_id, view.run))
