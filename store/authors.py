"""Who or what wrote a record."""

from dataclasses import dataclass
from enum import StrEnum

from cfgtui.store.database.connection import Row
from cfgtui.store.errors import UserError
from cfgtui.store.permissions import unix_account


class Source(StrEnum):
    """Whether a record came from a person, a model or an imported file."""

    PERSON = "person"
    MODEL = "model"
    IMPORT = "import"


@dataclass(frozen=True)
class Author:
    """The person, model or file that wrote a record."""

    source: Source
    name: str

    def columns(self) -> dict[str, str]:
        """Return the columns that record this author, with the Unix account that is writing."""
        return {"source": self.source, "author": self.name, "account": unix_account()}


def author_from_row(row: Row) -> Author:
    """Read the author from a row that has the columns `source` and `author`."""
    return Author(Source(row["source"]), row["author"])


def make_person(name: str | None = None) -> Author:
    """Return the person with this name, or with the Unix account's name if it is empty."""
    name = (name or "").strip() or unix_account()
    if not name.isprintable():
        raise UserError(f"The name {name!r} holds a character that cannot be printed.")
    return Author(Source.PERSON, name)
