"""The lines above and below every screen: where you are, what just happened, and the keys."""

from collections.abc import Sequence
from typing import Any

from rich.segment import Segment
from rich.text import Text
from textual.binding import ActiveBinding
from textual.geometry import Region, Size
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from cfgtui.tui import keys
from cfgtui.tui.formatting import one_line, plain_text
from cfgtui.tui.widgets.panel import finished


def active_keys(screen: Screen[Any]) -> dict[str, ActiveBinding]:
    """By id, in the order of the key table."""
    active = {each.binding.id: each for each in screen.active_bindings.values()}
    return {id: active[id] for id in keys.DEFAULT_KEYS if id in active}


class Line(Widget):
    """Text with a margin. It skips Textual's layout and styling, which a key would wait for."""

    DEFAULT_CSS = "Line { height: 1; }"

    def text_within(self, width: int) -> Text:
        raise NotImplementedError

    def rows_within(self, width: int) -> Sequence[Text]:
        return [self.text_within(width)]

    def render_lines(self, crop: Region) -> list[Strip]:
        if not crop.height:
            return []
        width, drawn = self.size.width, []
        rows = [*self.rows_within(max(1, width - 2)), *[Text()] * crop.bottom]
        for row in rows[crop.y : crop.bottom]:
            row.truncate(width - 2, overflow="ellipsis")
            margin = Segment(" " * (width - 1 - row.cell_len))
            drawn.append(Strip([Segment(" "), *row.render(self.app.console), margin], width))
        return [strip.crop(crop.x, crop.right) for strip in finished(self, drawn)]


class TitleBar(Line):
    DEFAULT_CSS = "TitleBar { dock: top; background: $panel; }"

    def __init__(self) -> None:
        super().__init__()
        self._parts = {"name": "", "place": "", "person": "", "saved": "", "engine": ""}

    def set(self, **parts: str) -> None:
        if self._parts != self._parts | parts:
            self._parts |= parts
            self.refresh()

    def text_within(self, width: int) -> Text:
        """Where there is too little room, what says least gives way, and then the name."""
        name, place, person, saved, engine = (one_line(part) for part in self._parts.values())
        left, after = plain_text(name), plain_text(f" · {place}" if name and place else place)
        busy = "" if engine == "engine: idle" else engine
        for others in ((person, saved, engine), (person, saved, busy), (saved, busy)):
            right = plain_text(" · ".join(filter(None, others)))
            if left.cell_len + after.cell_len + right.cell_len + 2 <= width:
                break
        left.truncate(max(8, width - right.cell_len - after.cell_len - 2), overflow="ellipsis")
        gap = " " * max(2, width - left.cell_len - after.cell_len - right.cell_len)
        line = Text.assemble(left, after, gap, right)
        line.stylize("bold", 0, len(left) + len(after))
        return line


class KeyLine(Line):
    """As many of the main keys as fit. The one for help always does."""

    DEFAULT_CSS = "KeyLine { dock: bottom; background: $panel; }"

    _drawn: tuple[object, list[Strip]] = (None, [])

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._forget)

    def render_lines(self, crop: Region) -> list[Strip]:
        """It is asked at every update of the screen, and seldom changes."""
        if self._drawn[0] != (look := (crop, self.size, self.app.theme)):
            self._drawn = (look, super().render_lines(crop))
        return self._drawn[1]

    def _forget(self, _: object) -> None:
        self._drawn = (None, [])
        self.refresh()

    def text_within(self, width: int) -> Text:
        parts = {
            id: Text.assemble(
                plain_text(keys.key_label(id), "bold"), " ", active.binding.description
            )
            for id, active in active_keys(self.screen).items()
            if active.binding.show
        }
        spare = [id for id in parts if id != "app.help"]
        while spare and sum(part.cell_len + 2 for part in parts.values()) - 2 > width:
            del parts[spare.pop()]
        return Text("  ").join(parts.values())


class MessageLine(Line):
    DEFAULT_CSS = """
    MessageLine { height: auto; max-height: 6; }
    MessageLine.error { color: $text-error; text-style: bold; }
    """

    _text = Text()

    def say(self, text: str) -> None:
        self.remove_class("error")
        self._show(plain_text(text))

    def show_error(self, text: str) -> None:
        self.add_class("error")
        self._show(plain_text(f"! {text}"))

    def rows_within(self, width: int) -> Sequence[Text]:
        if self._text.cell_len <= width and self._text.plain.isprintable():
            return [self._text]
        return list(self._text.wrap(self.app.console, width))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.rows_within(max(1, width - 2)))

    def _show(self, text: Text) -> None:
        self._text = text
        self.refresh(layout=len(self.rows_within(max(1, self.size.width - 2))) != self.size.height)
