"""A titled box of text that scrolls."""

from dataclasses import dataclass, field

from rich.console import RenderableType
from rich.segment import Segment
from rich.style import Style
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from cfgtui.tui.formatting import escape_control_characters, one_line, plain_text

_BOXES = {"round": "╭─╮│╰╯", "heavy": "┏━┓┃┗┛"}


def title_of(text: str) -> Content | None:
    """A border's title that is never read as markup."""
    return Content(one_line(escape_control_characters(text))) if text else None


def finished(widget: Widget, rows: list[Strip]) -> list[Strip]:
    """For a widget that draws its own lines: in its colours, the theme's, or none at all."""
    style, background = widget.rich_style, widget.background_colors[1]
    rows = [row.apply_style(style) for row in rows]
    for line_filter in widget.get_line_filters():
        rows = [row.apply_filter(line_filter, background) for row in rows]
    return rows


@dataclass(frozen=True)
class Page:
    """What a panel shows, with what has been drawn of it."""

    body: RenderableType = ""
    title: str = ""
    subtitle: str = ""
    subject: object = None
    """The scroll position stays for as long as this does."""
    spotlit: bool = False
    """Whether to scroll to its first underlined or reversed words, when the subject is new."""
    lines: dict[int, list[Strip]] = field(default_factory=dict)
    """By width."""
    frames: dict[object, list[Strip]] = field(default_factory=dict)


class Panel(Widget):
    """Draws its own border and scroll bar.

    So a new page costs no layout of the screen, and can be drawn before its key is pressed.
    """

    DEFAULT_CSS = "Panel { width: 1fr; height: 1fr; }"
    ALLOW_SELECT = False

    def __init__(self, name: str, title: str = "") -> None:
        super().__init__(id=name)
        self._page = Page(title=title)
        self._top = 0

    def show(
        self,
        body: RenderableType,
        title: str | None = None,
        subtitle: str = "",
        *,
        subject: object = None,
    ) -> None:
        self.turn_to(Page(body, self._page.title if title is None else title, subtitle, subject))

    def turn_to(self, page: Page) -> None:
        if page is not self._page:
            if page.subject != self._page.subject:
                self._top = self._first_lit(page) if page.spotlit else 0
            self._page = page
            self.refresh(layout=self.styles.height is not None and self.styles.height.is_auto)

    def prepare(self, page: Page) -> None:
        self._frame(page, 0)

    def scroll_lines(self, by: int) -> None:
        self._top = min(max(0, self._top + by), self._hidden(self._page))
        self.refresh()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(2)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-2)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(self._page, width))

    def render_lines(self, crop: Region) -> list[Strip]:
        frame = self._frame(self._page, self._top)
        return [line.crop(crop.x, crop.right) for line in frame[crop.y : crop.bottom]]

    def _frame(self, page: Page, top: int) -> list[Strip]:
        look = (top, self.size, self.styles.border_top, self.app.theme)
        if look not in page.frames:
            page.frames.clear()
            page.frames[look] = self._draw(page, top)
        return page.frames[look]

    def _draw(self, page: Page, top: int) -> list[Strip]:
        (width, height), hidden = self.size, self._hidden(page)
        kind, colour = self.styles.border_top
        background = self.background_colors[1]
        ink, box = Style(color=(background + colour).rich_color), _BOXES[kind]
        lines, top = self._lines(page, width), min(top, hidden)
        thumb = max(1, height * height // max(1, len(lines)))
        start = round(top / hidden * (height - thumb)) if hidden else 0
        rows = [self._edge(box[:3], page.title, ink, at_top=True)]
        for y in range(height):
            line = lines[top + y] if top + y < len(lines) else Strip.blank(width)
            bar = " " if not hidden else "▐" if start <= y < start + thumb else "┊"
            rows.append(Strip([Segment(f"{box[3]} ", ink), *line, Segment(bar + box[3], ink)]))
        rows.append(self._edge(box[4] + box[1] + box[5], page.subtitle, ink, at_top=False))
        return finished(self, rows)

    def _edge(self, glyphs: str, words: str, ink: Style, *, at_top: bool) -> Strip:
        (left, rule, right), room = list(glyphs), self.size.width
        label = plain_text(one_line(words))
        label.truncate(max(1, room - 2), overflow="ellipsis")
        label.pad(bool(words))
        rest = rule * (room - label.cell_len)
        before, after = ("", rest) if at_top else (rest, "")
        middle = Segment(label.plain, Style(bold=at_top))
        return Strip(
            [Segment(left + rule + before, ink), middle, Segment(after + rule + right, ink)]
        )

    def _first_lit(self, page: Page) -> int:
        for number, line in enumerate(self._lines(page, self.size.width)):
            if any(style and (style.underline or style.reverse) for _, style, _ in line):
                fits = number < self.size.height - 1
                return 0 if fits else min(number - (self.size.height > 3), self._hidden(page))
        return 0

    def _hidden(self, page: Page) -> int:
        return max(0, len(self._lines(page, self.size.width)) - self.size.height)

    def _lines(self, page: Page, width: int) -> list[Strip]:
        if width not in page.lines:
            options = self.app.console_options.update(width=max(1, width), height=None)
            lines = self.app.console.render_lines(page.body, options.update(highlight=False))
            page.lines[width] = [Strip(line, width) for line in lines]
        return page.lines[width]
