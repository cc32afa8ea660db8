"""The page of the project's guidelines and task definitions."""

from rich.console import Group, RenderableType
from rich.markdown import Markdown

from cfgtui.store.folder.guidelines import Guidelines
from cfgtui.tui.formatting import escape_control_characters, plain_text

_NO_FILE = "This project has no guidelines.md. A lead can write one in the project's folder."


def guidelines_page(guidelines: Guidelines, current_task: str | None) -> RenderableType:
    """Show the task that is on screen, then the guidelines, and then the other tasks."""
    text_by_code = {}
    for code, task in guidelines.tasks.items():
        definition = task.definition or (f"It asks {task.asks}." if task.asks else "")
        heading = plain_text(f"{code} · {task.name} ({task.form})", "bold")
        text_by_code[code] = Group(heading, plain_text(definition), "")
    first = [text_by_code.pop(current_task)] if current_task in text_by_code else []
    body: RenderableType = plain_text(_NO_FILE, "dim")
    if guidelines.text:
        body = Markdown(escape_control_characters(guidelines.text), hyperlinks=False)
    return Group(*first, body, "", *text_by_code.values())
