"""The fields of a form: free text, and a choice that is searched by typing."""

from collections.abc import Mapping
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.widget import Widget
from textual.widgets import TextArea

from cfgtui.tui.formatting import escape_control_characters, plain_text

_MAX_CHOICES_WITHOUT_LIST = 3
_LIST_ROWS = 8


class TextField(TextArea):
    """A field for text, which wraps and grows."""

    def __init__(self, name: str, value: str) -> None:
        super().__init__(value, name=name, compact=True, highlight_cursor_line=False)
        self._initial_value = value
        self._initial_text = self.text
        self.cursor_blink = False  # Every blink is traffic, on a link that may be slow.
        self.move_cursor(self.document.end)

    @property
    def value(self) -> str:
        """The field's text.

        Until it is edited this is exactly the initial value, whose line ends `TextArea` normalizes.
        """
        return self._initial_value if self.text == self._initial_text else self.text

    def get_line(self, line_index: int) -> Text:
        """Return a line to draw, with its control characters made visible."""
        line = escape_control_characters(self.document.get_line(line_index))
        return Text(line, end="", no_wrap=True)


class ChoiceField(Widget, can_focus=True):
    """A field whose value is one of some choices. With many, it opens into a list while focused.

    Typing narrows the choices, and takes the best match at once.
    """

    DEFAULT_CSS = "ChoiceField { height: auto; }"
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,down", "cycle(1)", "choose", id="choice.next"),
        Binding("left,up", "cycle(-1)", "previous choice", id="choice.previous", show=False),
    ]

    class Changed(Message):
        """Posted when a field gets another value."""

        def __init__(self, field: "ChoiceField") -> None:
            super().__init__()
            self.field = field

    class Clicked(Message):
        """Posted when a line of the list has been chosen with the mouse."""

    def __init__(
        self, name: str, value: str, labels: Mapping[str, str], list_rows: int | None = None
    ) -> None:
        """With `list_rows`, it is a menu's list of that height, which is always open."""
        super().__init__(name=name)
        self.value = value
        # A value that is not on offer, such as an imported task, must survive the form.
        self._labels = labels if value in labels else {value: value, **labels}
        self._is_menu = list_rows is not None
        self._list_rows = min(list_rows or _LIST_ROWS, len(self._labels))
        self._query = ""

    @property
    def has_match(self) -> bool:
        """Whether the typed text matches any choice."""
        return bool(self._matches(self._query))

    @property
    def _is_open(self) -> bool:
        return self._is_menu or (self.has_focus and len(self._labels) > _MAX_CHOICES_WITHOUT_LIST)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """Tell Textual how many lines the field has."""
        return 1 + self._list_rows if self._is_open else 1

    def render(self) -> Text:
        """Draw the value between two arrows, or the typed text above the choices that match."""
        if not self._is_open:
            return Text.assemble("‹ ", self._label(self.value, self.size.width - 4), " ›")
        lines = [plain_text(f"/ {self._query}") if self._query else Text("Type to search", "dim")]
        for value in self._rows_in_view():
            line = Text("▸ " if value == self.value else "  ") + self._label(
                value, self.size.width - 2
            )
            line.stylize("reverse" if value == self.value else "")
            lines.append(line)
        return Text("\n", no_wrap=True).join(lines)

    def choose(self, value: str) -> None:
        """Set the value, and post `Changed` if it is a new one."""
        if value != self.value:
            self.value = value
            self.post_message(self.Changed(self))
        self.refresh()

    def action_cycle(self, step: int) -> None:
        """Go to the next (1) or previous (-1) choice that matches, wrapping around."""
        if values := self._matches(self._query):
            self.choose(values[(values.index(self.value) + step) % len(values)])

    def watch_has_focus(self, _has_focus: bool) -> None:
        """Open or close the list."""
        super().watch_has_focus(_has_focus)
        self._query = ""
        self.refresh(layout=True)
        if _has_focus:
            self.call_after_refresh(self.scroll_visible, animate=False)

    def on_click(self, event: events.Click) -> None:
        """Take the choice that was clicked, or without a list, the next one."""
        rows = self._rows_in_view()
        if not self._is_open:
            self.action_cycle(1)
        elif 0 < event.y <= len(rows):
            self.choose(rows[event.y - 1])
            self.post_message(self.Clicked())

    def on_key(self, event: events.Key) -> None:
        """Search for what is typed. In a form, a letter that matches nothing starts anew."""
        if event.key == "space" and not self._query:
            self.action_cycle(1)
            return
        if event.key == "backspace":
            query = self._query[:-1]
        elif event.is_printable and event.character:
            query = self._query + event.character
            if not (self._is_menu or self._matches(query)):
                query = event.character if self._matches(event.character) else self._query
        else:
            return
        event.stop()
        self._query = query
        self.choose(next(iter(self._matches(query)), self.value) if query else self.value)

    def _matches(self, query: str) -> list[str]:
        """List the values whose labels have every word, first those that start with the text."""
        query = query.casefold()
        labels = {value: label.casefold() for value, label in self._labels.items()}
        values = [
            value for value, label in labels.items() if all(word in label for word in query.split())
        ]
        return sorted(values, key=lambda value: not labels[value].startswith(query))

    def _rows_in_view(self) -> list[str]:
        values = self._matches(self._query)
        position = values.index(self.value) if self.value in values else 0
        top = max(0, min(position - self._list_rows // 2, len(values) - self._list_rows))
        return values[top : top + self._list_rows]

    def _label(self, value: str, width: int) -> Text:
        label = plain_text(self._labels[value].replace("\n", " "))
        label.truncate(max(1, width), overflow="ellipsis")
        return label
