"""Split texts into the words and phrases that statistics count."""

import re
from itertools import pairwise

STOP_WORDS = frozenset(
    """a an the i me my you your it its is are am be do does to of in on at with by and so that
    this one""".split()  # noqa: SIM905
)
_PUNCTUATION = re.compile(r"[^\w\s]")
_WORD = re.compile(r"\w+")


def split_words(text: str) -> list[str]:
    """Return a text's case-folded words, without punctuation."""
    return _WORD.findall(text.casefold())


def quoted(text: str) -> str:
    """Put a text in quotes for use within a sentence, without its own full stop."""
    return f"“{text.removesuffix('.')}”"


def content_words(text: str) -> set[str]:
    """Return the distinct words of a text that are not stop words."""
    return set(split_words(text)) - STOP_WORDS


def words_and_pairs(text: str) -> set[str]:
    """Return the content words, and each two of them that stand side by side."""
    phrases = map(split_words, _PUNCTUATION.split(text))
    pairs = (pair for words in phrases for pair in pairwise(words))
    return content_words(text) | {" ".join(pair) for pair in pairs if STOP_WORDS.isdisjoint(pair)}
