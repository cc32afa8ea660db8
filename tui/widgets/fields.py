"""The fields of a form: free text, and a choice that the arrow keys cycle through."""

from collections.abc import Mapping
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widget import Widget
from textual.widgets import TextArea

from cfgtui.tui.formatting import escape_control_characters, one_line, plain_text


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
    """A one-line field whose value is one of a few choices."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space", "cycle(1)", "choose", id="choice.next", key_display="←→"),
        Binding("left", "cycle(-1)", "previous choice", id="choice.previous", show=False),
    ]

    class Changed(Message):
        """Posted when a field gets another value."""

        def __init__(self, field: "ChoiceField") -> None:
            super().__init__()
            self.field = field

    def __init__(self, name: str, value: str, labels: Mapping[str, str]) -> None:
        super().__init__(name=name)
        self.value = value
        # A value that is not on offer, such as an imported task, must survive the form.
        self._labels = labels if value in labels else {value: value, **labels}

    def render(self) -> Text:
        """Draw the current value's label between two arrows."""
        label = plain_text(one_line(self._labels[self.value]))
        label.truncate(max(1, self.size.width - 4), overflow="ellipsis")
        return Text.assemble("‹ ", label, " ›")

    def choose(self, value: str) -> None:
        """Set the value, and post `Changed` if it is a new one."""
        if value != self.value:
            self.value = value
            self.refresh()
            self.post_message(self.Changed(self))

    def action_cycle(self, step: int) -> None:
        """Go to the next (1) or previous (-1) choice, wrapping around."""
        values = list(self._labels)
        self.choose(values[(values.index(self.value) + step) % len(values)])

    def on_click(self) -> None:
        """Go to the next choice."""
        self.action_cycle(1)

    def on_key(self, event: events.Key) -> None:
        """Go to the next choice that starts with the letter or digit that was typed."""
        if not (event.character and event.character.isalnum()):
            return
        values = list(self._labels)
        start = values.index(self.value) + 1
        for value in values[start:] + values[:start]:
            if self._labels[value].casefold().startswith(event.character.casefold()):
                self.choose(value)
                return
