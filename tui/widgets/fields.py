"""The fields of a form: text, and a choice that the arrow keys turn."""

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
    """Text that wraps and grows."""

    def __init__(self, name: str, value: str) -> None:
        super().__init__(value, name=name, compact=True, highlight_cursor_line=False)
        self._given = value
        self._loaded = self.text
        self.cursor_blink = False  # a blink is traffic, on a link that may be slow
        self.move_cursor(self.document.end)

    @property
    def value(self) -> str:
        """Exactly what was given until it is edited, although loading evens out line ends."""
        return self._given if self.text == self._loaded else self.text

    def get_line(self, line_index: int) -> Text:
        return Text(
            escape_control_characters(self.document.get_line(line_index)), end="", no_wrap=True
        )


class ChoiceField(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space", "turn(1)", "choose", id="choice.next", key_display="←→"),
        Binding("left", "turn(-1)", "previous choice", id="choice.previous", show=False),
    ]

    class Changed(Message):
        def __init__(self, field: "ChoiceField") -> None:
            super().__init__()
            self.field = field

    def __init__(self, name: str, value: str, labels: Mapping[str, str]) -> None:
        super().__init__(name=name)
        self.value = value
        self._labels = labels if value in labels else {value: value, **labels}

    def render(self) -> Text:
        label = plain_text(one_line(self._labels[self.value]))
        label.truncate(max(1, self.size.width - 4), overflow="ellipsis")
        return Text.assemble("‹ ", label, " ›")

    def choose(self, value: str) -> None:
        if value != self.value:
            self.value = value
            self.refresh()
            self.post_message(self.Changed(self))

    def action_turn(self, by: int) -> None:
        values = list(self._labels)
        self.choose(values[(values.index(self.value) + by) % len(values)])

    def on_click(self) -> None:
        self.action_turn(1)

    def on_key(self, event: events.Key) -> None:
        """A letter or digit goes to the next choice that starts with it."""
        if event.character and event.character.isalnum():
            values = list(self._labels)
            start = values.index(self.value) + 1
            for value in values[start:] + values[:start]:
                if self._labels[value].casefold().startswith(event.character.casefold()):
                    self.choose(value)
                    break
