"""Who or what wrote a record."""

from dataclasses import dataclass
from enum import StrEnum

from cfgtui.store.database.connection import Row
from cfgtui.store.errors import UserError
from cfgtui.store.permissions import unix_account


class Source(StrEnum):
    PERSON = "person"
    MODEL = "model"
    IMPORT = "import"


@dataclass(frozen=True)
class Author:
    source: Source
    name: str

    def columns(self) -> dict[str, str]:
        """The name, and the Unix account that used it."""
        return {"source": self.source, "author": self.name, "account": unix_account()}


def author_from_row(row: Row) -> Author:
    return Author(Source(row["source"]), row["author"])


def make_person(name: str | None = None) -> Author:
    """A person is their Unix account, unless they give a name on a shared one."""
    name = (name or "").strip() or unix_account()
    if not name.isprintable():
        raise UserError(f"The name {name!r} holds a character that cannot be printed.")
    return Author(Source.PERSON, name)
