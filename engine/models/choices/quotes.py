"""Find where a reply quotes its options' text, and which option it states in that way."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from cfgtui.engine.models.choices import stance
from cfgtui.engine.models.choices.markup import strip_markup
from cfgtui.engine.models.choices.words import Word, in_digits, split_words

# The space between two sentences, with any closing quotation mark.
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\"?\s")

# The first word of a sentence that concludes, or changes course: "However, ..." or "So ...".
_CONCLUSION = re.compile(
    r"(?i)(?:so|therefore|thus|hence|however|but|actually|instead|answer|wait|in total)\b"
)

_WEIGHING = re.compile(r"(?i)\bconsider|\?")


@dataclass(frozen=True, slots=True)
class Quote:
    """A place at which a reply has all the words of an option."""

    option: str
    start: int
    end: int


class QuotedText:
    """A reply as plain text, with the places at which it quotes its options."""

    def __init__(self, text: str, options: Sequence[str]) -> None:
        self.text = text
        self.options = options
        # Symbols are ignored like punctuation, unless only they tell two options apart.
        self._option_words = _words_of(options, with_symbols=False)
        phrases = set(map(tuple, self._option_words.values()))
        with_symbols = () in phrases or len(phrases) < len(self._option_words)
        if with_symbols:
            self._option_words = _words_of(options, with_symbols=True)
        self._words = split_words(text, with_symbols=with_symbols)
        self._quotes = self._find_quotes()

    def whole_option(self) -> str | None:
        """The option that the text consists of, whatever its case and punctuation."""
        words = in_digits([word.text for word in self._words])
        return only({o for o, own in self._option_words.items() if own and in_digits(own) == words})

    def word_after(self, position: int) -> Word | None:
        """The first word from this position on."""
        index = bisect_left(self._words, position, key=lambda word: word.start)
        return self._words[index] if index < len(self._words) else None

    def quote_after(self, position: int) -> Quote | None:
        """The quote that begins with the first word from this position on."""
        word = self.word_after(position)
        quotes = self._quotes_between(position, word.start + 1) if word else []
        return quotes[0] if len(quotes) == 1 else None

    def asserted(self, start: int = 0, end: int | None = None) -> set[str]:
        """The options that this part quotes, and does not deny the first time that it does."""
        first_quotes: dict[str, Quote] = {}
        for quote in self._quotes_between(start, len(self.text) if end is None else end):
            first_quotes.setdefault(quote.option, quote)
        return {
            option
            for option, quote in first_quotes.items()
            if not stance.is_text_denied(self.text, quote.start, quote.end)
        }

    def stated_option(self) -> str | None:
        """The only option that is asserted, or else the one that the first sentence states."""
        return only(self.asserted()) or self._option_of_first_sentence()

    def _option_of_first_sentence(self) -> str | None:
        """The first sentence's option, unless a later one concludes with another."""
        starts = [match.end() for match in _SENTENCE_BREAK.finditer(self.text)]
        ends = [*starts, len(self.text)]
        stated = only(self.asserted(0, ends[0]))
        first = self.text[: ends[0]]
        if stated is None or stance.has_hedge(first) or _WEIGHING.search(first):
            return None
        for start, end in zip(starts, ends[1:], strict=True):
            if _CONCLUSION.match(self.text, start):
                concluded = self.asserted(start, end)
                if concluded and stated not in concluded:
                    return None
        return stated

    def _quotes_between(self, start: int, end: int) -> list[Quote]:
        first, last = (bisect_left(self._quotes, at, key=lambda q: q.start) for at in (start, end))
        return self._quotes[first:last]

    def _find_quotes(self) -> list[Quote]:
        """The quotes in order, except any that lies inside a longer one."""
        texts = [word.text for word in self._words]
        found = []
        for option, own in self._option_words.items():
            for index, word in enumerate(self._words if own else []):
                if word.text != own[0] or texts[index : index + len(own)] != own:
                    continue
                if not (word.is_number and stance.is_number_qualified(self.text, word.start)):
                    found.append(Quote(option, word.start, self._words[index + len(own) - 1].end))
        quotes: list[Quote] = []
        for quote in sorted(found, key=lambda quote: (quote.start, -quote.end)):
            last = quotes[-1] if quotes else None
            if (
                not last
                or quote.end > last.end
                or (quote.start, quote.end) == (last.start, last.end)
            ):
                quotes.append(quote)
        return quotes


def only(choices: set[str] | set[str | None]) -> str | None:
    """The one member of a set, or None if it has none or several."""
    return next(iter(choices)) if len(choices) == 1 else None


def _words_of(options: Sequence[str], *, with_symbols: bool) -> dict[str, list[str]]:
    return {
        option: [word.text for word in split_words(strip_markup(option), with_symbols=with_symbols)]
        for option in options
    }
