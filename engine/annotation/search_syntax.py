"""Read and write a filter as one line, such as `task:CIA state:draft "left hand"`."""

import re

from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.errors import UserError

_FIELD_BY_WORD = {
    "task": "task",
    "state": "state",
    "tag": "tag",
    "person": "by",
    "video": "video",
    "change": "change",
}
# The closing quote may be missing, as the line is read while it is typed.
_TERM = re.compile(
    rf'(?:(?P<word>{"|".join(_FIELD_BY_WORD)}):)?(?:"(?P<quoted>[^"]*)"?|(?P<bare>\S*))',
    re.IGNORECASE,
)


def parse_search(line: str) -> ItemFilter:
    """Turn a line into a filter. The words without a field are one text to look for."""
    fields: dict[str, str] = {}
    words = []
    for term in _TERM.finditer(line):
        value = term["quoted"] or term["bare"]
        if not value:
            continue
        if term["word"] is None:
            words.append(value)
            continue
        field = _FIELD_BY_WORD[term["word"].lower()]
        if field in fields:
            raise UserError(f"A search takes {term['word']}: only once.")
        fields[field] = value
    return ItemFilter(**fields, text=" ".join(words), ids=None)


def search_term(word: str, value: str) -> str:
    """Write one field of a search, with quotes if it needs them."""
    return f'{word}:"{value}"' if " " in value else f"{word}:{value}"
