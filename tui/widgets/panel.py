"""A titled box of text that scrolls."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rich.console import RenderableType
from rich.segment import Segment
from rich.style import Style
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from cfgtui.tui.formatting import escape_control_characters, one_line, plain_text


class _Box(NamedTuple):
    """The characters of one style of border."""

    top_left: str
    top_right: str
    bottom_left: str
    bottom_right: str
    horizontal: str
    vertical: str


_BOXES = {
    "round": _Box("╭", "╮", "╰", "╯", "─", "│"),
    "heavy": _Box("┏", "┓", "┗", "┛", "━", "┃"),
}
_LINES_PER_WHEEL_STEP = 2


def plain_title(text: str) -> Content | None:
    """Turn a text into a border's title that is never read as markup."""
    return Content(one_line(escape_control_characters(text))) if text else None


def apply_widget_style(widget: Widget, rows: list[Strip]) -> list[Strip]:
    """Apply a widget's colours, and the app's colour filters, to rows that it drew itself."""
    style = widget.rich_style
    background = widget.background_colors[1]
    rows = [row.apply_style(style) for row in rows]
    for line_filter in widget.get_line_filters():
        rows = [row.apply_filter(line_filter, background) for row in rows]
    return rows


@dataclass(frozen=True)
class Page:
    """What a panel shows, with caches of how it has been drawn."""

    body: RenderableType = ""
    title: str = ""
    subtitle: str = ""
    subject: object = None
    """What the page is about. The scroll position is reset only when this changes."""
    scroll_to_highlight: bool = False
    """Whether a new subject starts at the first underlined or reversed text, and not the top."""
    lines_by_width: dict[int, list[Strip]] = field(default_factory=dict)
    """The wrapped body."""
    rows_by_appearance: dict[object, list[Strip]] = field(default_factory=dict)
    """The latest drawing of the panel, by its scroll position, size, border and theme."""


class Panel(Widget):
    """A box that shows one `Page` at a time.

    It draws its own border and scroll bar. So a new page costs no layout of the screen, and can
    be drawn before the key that shows it is pressed.
    """

    DEFAULT_CSS = "Panel { width: 1fr; height: 1fr; }"
    ALLOW_SELECT = False

    def __init__(self, name: str, title: str = "") -> None:
        super().__init__(id=name)
        self._page = Page(title=title)
        self._top_line = 0

    @property
    def page(self) -> Page:
        """The page that is showing."""
        return self._page

    def show(
        self,
        body: RenderableType,
        title: str | None = None,
        subtitle: str = "",
        *,
        subject: object = None,
    ) -> None:
        """Show a new page, under the current title unless another is passed."""
        self.show_page(Page(body, self._page.title if title is None else title, subtitle, subject))

    def show_page(self, page: Page) -> None:
        """Show a page, which may have been drawn already by `prepare`."""
        if page is self._page:
            return
        if page.subject != self._page.subject:
            self._top_line = self._top_line_for_highlight(page) if page.scroll_to_highlight else 0
        self._page = page
        has_auto_height = self.styles.height is not None and self.styles.height.is_auto
        self.refresh(layout=has_auto_height)

    def prepare(self, page: Page) -> None:
        """Draw a page into its cache, so that showing it later takes no time."""
        if self.size.area:
            self._cached_rows(page, 0)

    def height_of(self, page: Page, width: int) -> int:
        """Return the rows that a page needs in a panel of this width, with the border."""
        return len(self._body_lines(page, width - self.gutter.width)) + self.gutter.height

    def scroll_lines(self, count: int) -> None:
        """Scroll down by that many lines, or up if the count is negative."""
        self._top_line = min(max(0, self._top_line + count), self._max_top_line(self._page))
        self.refresh()

    def on_mouse_scroll_down(self) -> None:
        """Follow the mouse wheel down."""
        self.scroll_lines(_LINES_PER_WHEEL_STEP)

    def on_mouse_scroll_up(self) -> None:
        """Follow the mouse wheel up."""
        self.scroll_lines(-_LINES_PER_WHEEL_STEP)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """Tell Textual how many lines the wrapped page has."""
        return len(self._body_lines(self._page, width))

    def render_lines(self, crop: Region) -> list[Strip]:
        """Draw the part of the panel that Textual asks for, border included."""
        rows = self._cached_rows(self._page, self._top_line)
        return [row.crop(crop.x, crop.right) for row in rows[crop.y : crop.bottom]]

    def _cached_rows(self, page: Page, top_line: int) -> list[Strip]:
        appearance = (top_line, self.size, self.styles.border_top, self.app.theme)
        if appearance not in page.rows_by_appearance:
            page.rows_by_appearance.clear()
            page.rows_by_appearance[appearance] = self._draw_rows(page, top_line)
        return page.rows_by_appearance[appearance]

    def _draw_rows(self, page: Page, top_line: int) -> list[Strip]:
        width, height = self.size
        box, border_style = self.border()
        lines = self._body_lines(page, width)
        top_line = min(top_line, self._max_top_line(page))
        bar = scroll_bar(len(lines), top_line, height)

        rows = [self.top_border(page.title)]
        left = Segment(f"{box.vertical} ", border_style)
        for y in range(height):
            line = lines[top_line + y] if top_line + y < len(lines) else Strip.blank(width)
            right = Segment(bar[y] + box.vertical, border_style)
            rows.append(Strip([left, *line, right]))
        rows.append(self.bottom_border(page.subtitle))
        return apply_widget_style(self, rows)

    def border(self) -> tuple[_Box, Style]:
        """Return the characters and the style of the border."""
        border_type, colour = self.styles.border_top
        return _BOXES[border_type], Style(color=(self.background_colors[1] + colour).rich_color)

    def top_border(self, title: str) -> Strip:
        """Draw the first row."""
        box, style = self.border()
        label, filler = self._fit_label(title, box)
        left = Segment(box.top_left + box.horizontal, style)
        right = Segment(filler + box.horizontal + box.top_right, style)
        return Strip([left, Segment(label, Style(bold=True)), right])

    def bottom_border(self, subtitle: str) -> Strip:
        """Draw the last row."""
        box, style = self.border()
        label, filler = self._fit_label(subtitle, box)
        left = Segment(box.bottom_left + box.horizontal + filler, style)
        right = Segment(box.horizontal + box.bottom_right, style)
        return Strip([left, Segment(label, Style(bold=False)), right])

    def _fit_label(self, text: str, box: _Box) -> tuple[str, str]:
        """Return a border's label, cut to fit, and the rule that fills the rest of the width."""
        width = self.size.width
        label = plain_text(one_line(text))
        label.truncate(max(1, width - 2), overflow="ellipsis")
        if text:
            label.pad(1)
        return label.plain, box.horizontal * (width - label.cell_len)

    def _top_line_for_highlight(self, page: Page) -> int:
        """Return the scroll position at which the first underlined or reversed text shows."""
        height = self.size.height
        for number, line in enumerate(self._body_lines(page, self.size.width)):
            if any(style and (style.underline or style.reverse) for _, style, _ in line):
                if number < height - 1:
                    return 0
                lines_above = 1 if height > 3 else 0
                return min(number - lines_above, self._max_top_line(page))
        return 0

    def _max_top_line(self, page: Page) -> int:
        return max(0, len(self._body_lines(page, self.size.width)) - self.size.height)

    def _body_lines(self, page: Page, width: int) -> list[Strip]:
        if width not in page.lines_by_width:
            options = self.app.console_options.update(
                width=max(1, width), height=None, highlight=False
            )
            lines = self.app.console.render_lines(page.body, options)
            page.lines_by_width[width] = [Strip(line, width) for line in lines]
        return page.lines_by_width[width]


def scroll_bar(line_count: int, top_line: int, height: int) -> str:
    """Return a scroll bar as one character for each row, all blank if every line shows."""
    if line_count <= height:
        return " " * height
    thumb_size = max(1, height * height // line_count)
    thumb_start = round(top_line / (line_count - height) * (height - thumb_size))
    return ("┊" * thumb_start + "▐" * thumb_size).ljust(height, "┊")
