"""Who or what wrote a record."""

import os
import pwd
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from cfgtui.store.database import Row
from cfgtui.store.errors import UserError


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


def author_in(row: Row) -> Author:
    return Author(Source(row["source"]), row["author"])


def unix_account() -> str:
    """The account that this process runs as, whatever $USER claims."""
    return _name_of(os.getuid())


@cache  # the system reads a file for it, and an import asks at every row
def _name_of(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"uid{uid}"


def person(name: str | None = None) -> Author:
    """A person is their Unix account, unless they give a name on a shared one."""
    name = (name or "").strip() or unix_account()
    if not name.isprintable():
        raise UserError(f"The name {name!r} holds a character that cannot be printed.")
    return Author(Source.PERSON, name)
