"""The baseline for the time that a key press takes: a Textual app that does next to nothing."""

from textual.app import App, ComposeResult
from textual.widgets import Static


class EmptyApp(App[None]):
    """An app that shows only the number of keys pressed so far, as in "<3>"."""

    key_presses = 0

    def compose(self) -> ComposeResult:
        """Show the count."""
        yield Static("<0>", markup=False)

    def on_key(self) -> None:
        """Count the key, and paint the new count."""
        self.key_presses += 1
        self.query_one(Static).update(f"<{self.key_presses}>")


if __name__ == "__main__":
    EmptyApp().run()
