"""The panels that show a video's caption, the current question and the models' answers."""

from collections import deque
from collections.abc import Callable
from functools import partial

from rich.console import Group, RenderableType
from rich.text import Text
from textual.containers import Vertical
from textual.geometry import Size

from cfgtui.engine.annotation.cursor import CursorView, Pane
from cfgtui.engine.annotation.editing import CAPTION_SLOT, NEW_QUESTION_SLOT
from cfgtui.engine.annotation.video_claim import describe_claim
from cfgtui.store.folder.settings import Settings
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.keys import key_label
from cfgtui.tui.reports import answers, items
from cfgtui.tui.widgets import item_layout
from cfgtui.tui.widgets.bars import Line
from cfgtui.tui.widgets.item_layout import ItemLayout
from cfgtui.tui.widgets.panel import Page, Panel

_ROWS_OF_BARS = 4  # The title, the strip of questions, the message and the keys.
_MAX_CACHED_PAGES = 9  # That is three views, of three panels each.


class QuestionStrip(Line):
    """The video's questions in one line."""

    view: CursorView | None = None

    def text_within(self, width: int) -> Text:
        """List the questions' states and tasks, scrolled to the current one."""
        if self.view is None:
            return Text()
        return items.question_strip(self.view.video_view.questions, self.view.question_id, width)


class ItemPanels:
    """The annotation screen's panels, with a cache of the pages that they have drawn."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._page_cache: deque[tuple[object, Page]] = deque(maxlen=_MAX_CACHED_PAGES)
        """Recent pages, each after the inputs it was made from. The inputs are not hashable."""
        self.caption = Panel(Pane.CAPTION, "Caption")
        self.question = Panel(Pane.QUESTION, "Question")
        self.answers = Panel(Pane.ANSWERS, "Model answers")
        self.column = Vertical(self.question, self.answers, id="column")
        self.question_strip = QuestionStrip()
        self.form_width: int | None = None
        """The width of the form that lies over the column, if one is open."""
        self.is_editing_caption = False
        self._layout: ItemLayout | None = None
        self._layout_subject: object = None

    def show(self, view: CursorView | None) -> None:
        """Show a view in every panel, or empty them all."""
        self.question_strip.view = view
        self.question_strip.refresh()
        pages = self._pages_of(view) if view else {}
        for panel in (self.caption, self.question, self.answers):
            panel.set_class(view is not None and panel.id == view.pane, "selected")
            panel.show_page(pages.get(panel) or Page())

    def arrange(self, screen_size: Size) -> None:
        """Give each panel the room that it needs, and fold away those that are empty."""
        view = self.question_strip.view
        width, height = screen_size.width, screen_size.height - _ROWS_OF_BARS
        layout = ItemLayout(self.form_width or 0, 0, 0)
        if view and width:
            layout = self._layout_of(view, width, height)
        if layout == self._layout:
            return
        self._layout = layout
        self.column.styles.width = layout.column_width
        self.column.display = layout.column_width > 0
        for panel, rows in (
            (self.caption, layout.caption_height),
            (self.answers, layout.answers_height),
        ):
            panel.display = rows > 0
            panel.styles.height = rows

    def _layout_of(self, view: CursorView, width: int, height: int) -> ItemLayout:
        pages = self._pages_of(view)
        video_view = view.video_view
        has_caption = video_view.caption or CAPTION_SLOT in video_view.unsaved
        caption = None
        if (has_caption or view.pane is Pane.CAPTION) and not self.is_editing_caption:
            caption = partial(self.caption.height_of, pages[self.caption])
        if self.form_width:
            self._layout_subject = None
            rows = item_layout.caption_height(width - self.form_width, height, caption, view.pane)
            return ItemLayout(self.form_width, rows, 0)
        # Within a video the column only grows, so that the picture keeps its size.
        subject = (view.video_id, view.pane is Pane.CAPTION, width, height)
        least_width = (
            self._layout.column_width if self._layout and subject == self._layout_subject else 0
        )
        self._layout_subject = subject
        return item_layout.arrange(
            width,
            height,
            question=partial(self.question.height_of, pages[self.question]),
            caption=caption,
            has_answers=bool(view.question and view.question.answers),
            selected=view.pane,
            least_column_width=least_width,
        )

    def prepare(self, view: CursorView) -> None:
        """Draw the view that is likely to come next, without showing it."""
        for panel, page in self._pages_of(view).items():
            panel.prepare(page)

    def _pages_of(self, view: CursorView) -> dict[Panel, Page]:
        video_view = view.video_view
        video_inputs = (view.video_id, video_view.unsaved, video_view.blocking_claim)
        caption_inputs = (Pane.CAPTION, video_inputs, video_view.caption, view.hides_caption)
        question_inputs = (Pane.QUESTION, video_inputs, view.question)
        answers_inputs = (Pane.ANSWERS, view.run, view.question)
        return {
            self.caption: self._cached_page(caption_inputs, _caption_page, view),
            self.question: self._cached_page(question_inputs, self._question_page, view),
            self.answers: self._cached_page(answers_inputs, _answers_page, view),
        }

    def _cached_page(
        self, inputs: object, make_page: Callable[[CursorView], Page], view: CursorView
    ) -> Page:
        entry = next((entry for entry in reversed(self._page_cache) if entry[0] == inputs), None)
        if entry:
            self._page_cache.remove(entry)
        else:
            entry = (inputs, make_page(view))
        self._page_cache.append(entry)  # A page that is reused becomes the newest.
        return entry[1]

    def _question_page(self, view: CursorView) -> Page:
        video_view = view.video_view
        new_key = key_label("item.new")
        parts: list[RenderableType] = []
        if claim := video_view.blocking_claim:
            warning = f"! {describe_claim(claim)}, so you can only look."
            parts.append(plain_text(warning, "bold yellow"))
        if fields := video_view.unsaved.get(NEW_QUESTION_SLOT):
            # The task and the form are choices, so they are not shown as typed text.
            typed = {name: text for name, text in fields.items() if name not in ("task", "form")}
            heading = f"Unsaved new question ({new_key} resumes it):"
            parts += [items.unsaved_text(heading, typed, {}), ""]

        if question := view.question:
            parts.append(items.item_body(question, video_view.unsaved))
            title = items.question_title(question, self._settings)
            return Page(Group(*parts), title, items.origin_label(question), view.question_id)
        if video_view.live_questions:
            notice = "This video's questions need nothing from you here."
        else:
            notice = f"No question here. {new_key} adds one; {key_label('item.draft')} drafts."
        return Page(Group(*parts, plain_text(notice)), "Question")


def _caption_page(view: CursorView) -> Page:
    video_view = view.video_view
    if view.hides_caption:
        return Page(Text("Hidden until you have answered the closed questions.", "dim"), "Caption")
    if caption := video_view.caption:
        body = items.item_body(caption, video_view.unsaved)
        title = f"Caption · {items.state_label(caption)}"
        return Page(body, title, items.origin_label(caption), view.video_id)
    edit_key = key_label("item.edit")
    if fields := video_view.unsaved.get(CAPTION_SLOT):
        heading = f"Unsaved caption ({edit_key} resumes it):"
        return Page(items.unsaved_text(heading, fields, {}), "Caption")
    advice = f"With this selected, {edit_key} writes one. {key_label('item.draft')} drafts one."
    return Page(plain_text(f"No caption yet. {advice}"), "Caption")


def _answers_page(view: CursorView) -> Page:
    question = view.question
    if not (question and question.answers):
        return Page()
    hint = f"{key_label('work.pane')} selects"
    if question.item.content.gated:
        hint += f" · {key_label('work.gate')} marks the gate"
    body = answers.answer_list(question.answers, view.run)
    return Page(body, "Model answers", hint, (view.question_id, view.run))
