"""The baseline for any key: a Textual app that only counts them."""

from textual.app import App, ComposeResult
from textual.widgets import Static


class EmptyApp(App[None]):
    keys = 0

    def compose(self) -> ComposeResult:
        yield Static("<0>", markup=False)

    def on_key(self) -> None:
        self.keys += 1
        self.query_one(Static).update(f"<{self.keys}>")


if __name__ == "__main__":
    EmptyApp().run()
