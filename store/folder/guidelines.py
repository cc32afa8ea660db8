"""The project's guidelines: guidelines.md and the tasks' definitions, and who has read them."""

from collections.abc import Mapping
from dataclasses import dataclass

from cfgtui.store.errors import UserError
from cfgtui.store.folder import settings
from cfgtui.store.folder.project import GUIDELINES_FILE, SETTINGS_FILE, Project
from cfgtui.store.folder.settings import Task
from cfgtui.store.hashing import digest

MAX_BYTES = 100_000


@dataclass(frozen=True)
class Guidelines:
    """All that tells people and drafting models what a good item is."""

    text: str
    """The Markdown of guidelines.md, which is empty if there is no such file."""
    tasks: Mapping[str, Task]

    @property
    def hash(self) -> str:
        """It changes when the text or a definition does. With neither, it is empty."""
        definitions = {
            code: task.definition for code, task in self.tasks.items() if task.definition
        }
        return digest(self.text, sorted(definitions.items())) if self.text or definitions else ""


def read(project: Project) -> Guidelines:
    """Read the guidelines as they are on disk now."""
    path = project.folder / GUIDELINES_FILE
    text = ""
    if path.is_file():
        if path.stat().st_size > MAX_BYTES:
            raise UserError(
                f"{path} is larger than {MAX_BYTES:,} bytes, and goes into every drafting prompt. "
                "Shorten it."
            )
        try:
            text = path.read_text(encoding="utf-8-sig").strip()
        except UnicodeDecodeError as error:
            raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    return Guidelines(text, settings.read(project.folder / SETTINGS_FILE).tasks)


def last_read_by(project: Project, person: str) -> str:
    """Return the hash of the guidelines that a person last read, which is empty if none."""
    return project.db.value("SELECT hash FROM guidelines_read WHERE person = ?", person) or ""


def record_reading(project: Project, person: str, guidelines: Guidelines) -> None:
    """Record that a person has been shown these guidelines."""
    sql = "INSERT OR REPLACE INTO guidelines_read VALUES (?, ?)"
    project.db.execute(sql, person, guidelines.hash)
