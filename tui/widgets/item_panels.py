"""The panels that show a video's caption, the question in view and the models' answers."""

from collections import deque
from collections.abc import Callable

from rich.console import Group, RenderableType
from rich.text import Text

from cfgtui.engine.annotation.cursor import CursorView, Pane
from cfgtui.engine.annotation.editing import CAPTION_SLOT, NEW_SLOT
from cfgtui.engine.annotation.video_claim import describe_claim
from cfgtui.store.folder.settings import Settings
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.keys import key_label
from cfgtui.tui.reports import answers, items
from cfgtui.tui.widgets.bars import Line
from cfgtui.tui.widgets.panel import Page, Panel

_PAGES_KEPT = 9


class QuestionStrip(Line):
    """The video's questions in one line."""

    view: CursorView | None = None

    def text_within(self, width: int) -> Text:
        if self.view is None:
            return Text()
        return items.question_strip(self.view.video_view.questions, self.view.question_id, width)


class ItemPanels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pages: deque[tuple[object, Page]] = deque(maxlen=_PAGES_KEPT)
        """Each with all that it was made from."""
        self.caption = Panel(Pane.CAPTION, "Caption")
        self.question = Panel(Pane.QUESTION, "Question")
        self.answers = Panel(Pane.ANSWERS, "Model answers")
        self.strip = QuestionStrip()

    def show(self, view: CursorView | None) -> None:
        self.strip.view = view
        self.strip.refresh()
        pages = self._pages_of(view) if view else {}
        for panel in (self.question, self.answers):
            panel.set_class(not (view and view.question and view.question.answers), "unanswered")
        for panel in (self.caption, self.question, self.answers):
            panel.set_class(view is not None and panel.id == view.pane, "selected")
            panel.turn_to(pages.get(panel) or Page())

    def prepare(self, view: CursorView) -> None:
        """Draw a view now that is likely to be shown next."""
        for panel, page in self._pages_of(view).items():
            panel.prepare(page)

    def _pages_of(self, view: CursorView) -> dict[Panel, Page]:
        video_view, item_view = view.video_view, view.question
        shared = (video_view.video.id, video_view.unsaved, video_view.held)
        return {
            self.caption: self._kept(("caption", *shared, video_view.caption), _caption_page, view),
            self.question: self._kept(("question", *shared, item_view), self._question_page, view),
            self.answers: self._kept(("answers", view.run, item_view), _answers_page, view),
        }

    def _kept(self, makings: object, make: Callable[[CursorView], Page], view: CursorView) -> Page:
        page = next((page for kept, page in reversed(self._pages) if kept == makings), None)
        self._pages.append((makings, page := page or make(view)))
        return page

    def _question_page(self, view: CursorView) -> Page:
        parts: list[RenderableType] = []
        title, origin, new = "Question", "", key_label("item.new")
        if claim := view.video_view.held:
            parts.append(
                plain_text(f"! {describe_claim(claim)}, so you can only look.", "bold yellow")
            )
        if typed := view.video_view.unsaved.get(NEW_SLOT):
            prose = {name: text for name, text in typed.items() if name not in ("task", "form")}
            parts += [
                items.unsaved_text(f"Unsaved new question ({new} resumes it):", prose, {}),
                "",
            ]
        if item_view := view.question:
            parts.append(items.item_body(item_view, view.video_view.unsaved))
            title, origin = (
                items.question_title(item_view, self._settings),
                items.origin_label(item_view),
            )
        elif view.video_view.live:
            parts.append(plain_text("This video's questions need nothing from you here."))
        else:
            parts.append(
                plain_text(f"No question here. {new} adds one; {key_label('item.draft')} drafts.")
            )
        return Page(Group(*parts), title, origin, view.question_id)


def _caption_page(view: CursorView) -> Page:
    video_view, edit = view.video_view, key_label("item.edit")
    if item_view := video_view.caption:
        body, title = (
            items.item_body(item_view, video_view.unsaved),
            f"Caption · {items.state_label(item_view)}",
        )
        return Page(body, title, items.origin_label(item_view), video_view.video.id)
    if typed := video_view.unsaved.get(CAPTION_SLOT):
        return Page(
            items.unsaved_text(f"Unsaved caption ({edit} resumes it):", typed, {}), "Caption"
        )
    advice = f"With this selected, {edit} writes one. {key_label('item.draft')} drafts one."
    return Page(plain_text(f"No caption yet. {advice}"), "Caption")


def _answers_page(view: CursorView) -> Page:
    item_view, hint = view.question, ""
    if item_view and item_view.state is None:
        body = Text("Hidden until you give your verdict.", "dim")
    elif item_view and item_view.answers:
        body = answers.answer_list(item_view.answers, view.run)
        gate = f" · {key_label('work.gate')} marks the gate"
        hint = f"{key_label('work.pane')} selects" + gate * item_view.item.content.gated
    else:
        body = Text("None yet.", "dim")
    return Page(body, "Model answers", hint, (view.question_id, view.run))
