"""Show people the project's guidelines, and tell them when those have changed."""

from cfgtui.store.authors import Author
from cfgtui.store.errors import UserError
from cfgtui.store.folder import guidelines
from cfgtui.store.folder.guidelines import Guidelines
from cfgtui.store.folder.project import Project


def read_guidelines(project: Project, person: Author) -> Guidelines:
    """Return the guidelines, and record that the person has read them."""
    current = guidelines.read(project)
    guidelines.record_reading(project, person.name, current)
    return current


def guidelines_news(project: Project, person: Author) -> str:
    """Return a sentence if there are guidelines that the person has not read, and else ""."""
    try:
        current = guidelines.read(project).hash
    except UserError:
        return "The guidelines cannot be read."  # Opening them shows why.
    last_read = guidelines.last_read_by(project, person.name)
    if current in ("", last_read):
        return ""
    return "The guidelines have changed." if last_read else "This project has guidelines."
