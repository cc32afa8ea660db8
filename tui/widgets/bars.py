"""The lines above and below every screen: where you are, what just happened, and the keys."""

from collections.abc import Sequence
from typing import Any

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.binding import ActiveBinding
from textual.geometry import Region, Size
from textual.message import Message
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from cfgtui.tui import keys
from cfgtui.tui.formatting import one_line, plain_text
from cfgtui.tui.widgets.panel import apply_widget_style

_GAP = 2  # The fewest blank cells between two parts of a line.
_MIN_NAME_WIDTH = 8


def active_keys(screen: Screen[Any]) -> dict[str, ActiveBinding]:
    """Map the id of each key that works on a screen to its binding, in the key table's order."""
    bindings = {active.binding.id: active for active in screen.active_bindings.values()}
    return {key_id: bindings[key_id] for key_id in keys.DEFAULT_KEYS if key_id in bindings}


class Line(Widget):
    """Text with a margin of one cell on each side.

    It draws itself without Textual's layout and styling, which would slow every keystroke.
    """

    DEFAULT_CSS = "Line { height: 1; }"

    def text_within(self, width: int) -> Text:
        """Return the text to show in that many cells. Any excess is cut off."""
        raise NotImplementedError

    def rows_within(self, width: int) -> Sequence[Text]:
        """Return the rows to show. A subclass that has several overrides this instead."""
        return [self.text_within(width)]

    def render_lines(self, crop: Region) -> list[Strip]:
        """Draw the part of the widget that Textual asks for."""
        if not crop.height:
            return []
        width = self.size.width
        rows = self.rows_within(_inner_width(width))
        strips = []
        for y in range(crop.y, crop.bottom):
            row = rows[y] if y < len(rows) else Text()
            row.truncate(width - 2, overflow="ellipsis")
            padding = Segment(" " * (width - 1 - row.cell_len))
            strips.append(Strip([Segment(" "), *row.render(self.app.console), padding], width))
        return [strip.crop(crop.x, crop.right) for strip in apply_widget_style(self, strips)]


class TitleBar(Line):
    """The top line: a name and a position on the left, and the status on the right."""

    DEFAULT_CSS = "TitleBar { dock: top; background: $panel; }"

    def __init__(self) -> None:
        super().__init__()
        self._parts = dict.fromkeys(
            ("name", "position", "person", "save_state", "engine", "notice"), ""
        )

    def set(self, **parts: str) -> None:
        """Change any of `name`, `position`, `person`, `save_state`, `engine` and `notice`."""
        new_parts = self._parts | parts
        if new_parts != self._parts:
            self._parts = new_parts
            self.refresh()

    def text_within(self, width: int) -> Text:
        """Fit the parts by dropping an idle engine, then the person, and then cutting the name."""
        name, position, person, save_state, engine, notice = map(one_line, self._parts.values())
        name_text = plain_text(name)
        position_text = plain_text(f" · {position}" if name and position else position)
        busy_engine = "" if engine == "engine: idle" else engine
        for status_parts in (
            (person, save_state, engine),
            (person, save_state, busy_engine),
            (save_state, busy_engine),
        ):
            status = plain_text(" · ".join(part for part in status_parts if part))
            if notice:  # It takes the status's place until the person has acted on it.
                status = plain_text(notice, "bold yellow")
            name_width = width - position_text.cell_len - _GAP - status.cell_len
            if name_text.cell_len <= name_width:
                break
        name_text.truncate(max(_MIN_NAME_WIDTH, name_width), overflow="ellipsis")
        gap = " " * max(_GAP, width - name_text.cell_len - position_text.cell_len - status.cell_len)
        line = Text.assemble(name_text, position_text, gap, status)
        line.stylize("bold", 0, len(name_text) + len(position_text))
        return line


class TabBar(TitleBar):
    """A title bar with the workspace's tabs after the name."""

    class Clicked(Message):
        """A click on the tab with this index."""

        def __init__(self, index: int) -> None:
            super().__init__()
            self.index = index

    def __init__(self, tabs: Sequence[tuple[str, str]], current: int) -> None:
        """Each tab is given as its key and its name."""
        super().__init__()
        self._tab_labels = [f" {key} {name} " for key, name in tabs]
        self._current = current
        self._tabs_start = 0

    def text_within(self, width: int) -> Text:
        """Fit the parts by dropping the person and an idle engine, and then the name."""
        parts = {name: one_line(text) for name, text in self._parts.items()}
        tabs = Text()
        for index, label in enumerate(self._tab_labels):
            tabs += plain_text(label, "bold reverse" if index == self._current else "")
        engine = parts["engine"]
        busy = "" if engine == "engine: idle" else engine
        name = plain_text(f"{parts['name']}  ", "bold")
        for status_text in (f"{parts['person']} · {engine}".strip(" ·"), busy):
            status = plain_text(
                parts["notice"] or status_text, "bold yellow" if parts["notice"] else ""
            )
            spare = width - tabs.cell_len - status.cell_len - 1
            if name.cell_len <= spare:
                break
        else:
            name = Text()
            status = status if parts["notice"] else plain_text(busy.removeprefix("engine: "))
        self._tabs_start = 1 + name.cell_len
        gap = max(1, width - name.cell_len - tabs.cell_len - status.cell_len)
        return Text.assemble(name, tabs, " " * gap, status)

    def on_click(self, event: events.Click) -> None:
        """Report the tab that was clicked."""
        left = self._tabs_start
        for index, label in enumerate(self._tab_labels):
            if left <= event.x < left + len(label):
                self.post_message(self.Clicked(index))
            left += len(label)


class KeyLine(Line):
    """The bottom line, with as many of the main keys as fit. The key for help always shows."""

    DEFAULT_CSS = "KeyLine { dock: bottom; background: $panel; }"

    def __init__(self) -> None:
        super().__init__()
        self._strips_key: object = None
        self._strips: list[Strip] = []

    def on_mount(self) -> None:
        """Redraw whenever the screen's keys change."""
        self.screen.bindings_updated_signal.subscribe(self, self._invalidate_strips)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Draw from a cache, because Textual asks at every update and the line seldom changes."""
        cache_key = (crop, self.size, self.app.theme)
        if cache_key != self._strips_key:
            self._strips = super().render_lines(crop)
            self._strips_key = cache_key
        return self._strips

    def text_within(self, width: int) -> Text:
        """List the keys, dropping the last ones until the rest fit."""
        hints = {}
        for key_id, active in active_keys(self.screen).items():
            if active.binding.show:
                label = plain_text(keys.key_label(key_id), "bold")
                hints[key_id] = Text.assemble(label, " ", active.binding.description)
        droppable = [key_id for key_id in hints if key_id != "app.help"]
        while droppable and sum(hint.cell_len + _GAP for hint in hints.values()) - _GAP > width:
            key_id = droppable.pop()
            del hints[key_id]
        return Text(" " * _GAP).join(hints.values())

    def _invalidate_strips(self, _screen: object) -> None:
        self._strips_key = None
        self.refresh()


class MessageLine(Line):
    """The result of the latest action, or an error. It grows to fit a long message."""

    DEFAULT_CSS = """
    MessageLine { height: auto; max-height: 6; }
    MessageLine.error { color: $text-error; text-style: bold; }
    """

    _text = Text()

    @property
    def is_empty(self) -> bool:
        """Whether no message is showing."""
        return not self._text

    def show_message(self, text: str) -> None:
        """Replace the message. An empty text clears it."""
        self.remove_class("error")
        self._set_text(plain_text(text))

    def show_error(self, text: str) -> None:
        """Replace the message with an error."""
        self.add_class("error")
        self._set_text(plain_text(f"! {text}"))

    def rows_within(self, width: int) -> Sequence[Text]:
        """Wrap the message. Most fit on one line, and skip that work."""
        if self._text.cell_len <= width and self._text.plain.isprintable():
            return [self._text]
        return list(self._text.wrap(self.app.console, width))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """Tell Textual how many rows the wrapped message needs."""
        return len(self.rows_within(_inner_width(width)))

    def _set_text(self, text: Text) -> None:
        self._text = text
        height = len(self.rows_within(_inner_width(self.size.width)))
        self.refresh(layout=height != self.size.height)


def _inner_width(width: int) -> int:
    """Return the room that a line has for text between its two margins."""
    return max(1, width - 2)
