"""Tell whether two accounts of one key are about the same question."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from textwrap import shorten

from cfgtui.engine.video.names import bare_name, path_parts, shortest_names
from cfgtui.store.evaluation.stated_questions import StatedQuestion

_TYPOGRAPHIC_MARKS = str.maketrans("\u2018\u2019“”\u2013\u2014\u2212。", "''\"\"---.")
_SENTENCE_END = re.compile(r"[\n?!:<>]|\.(?!\d)")
_LETTER = re.compile(r"[A-Z]")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_OPTION_LABEL = re.compile(r"^\(?[A-Z][.):]\s+")
_PADDING = {"", "n/a", "na", "nan", "none", "null", "-"}
_FIELD_NOUNS = {"question": "text", "video_name": "video"}
_MAX_QUOTED_CHARACTERS = 70


@dataclass(frozen=True)
class Mismatch:
    """A key under which two different questions were found, with the first difference."""

    question_key: str
    field: str
    """One of "question", "video_name", "options" and "reference"."""
    expected: str
    """What the project has or, in an audit, the first run."""
    found: str
    """What the imported row has or, in an audit, the other run."""


def find_mismatch(key: str, expected: StatedQuestion, found: StatedQuestion) -> Mismatch | None:
    """Compare all that both state. Spelling, a prompt's frame and the options' order may differ."""
    if not _same_text(expected.question, found.question):
        return Mismatch(key, "question", expected.question, found.question)
    if not _same_video(expected.video_name, found.video_name):
        return Mismatch(key, "video_name", expected.video_name, found.video_name)
    if not same_options(expected.options, found.options):
        return Mismatch(key, "options", " | ".join(expected.options), " | ".join(found.options))
    if not _same_reference(expected.reference, found.reference):
        return Mismatch(key, "reference", expected.reference, found.reference)
    return None


def find_mismatches(runs: Iterable[Mapping[str, StatedQuestion]]) -> list[Mismatch]:
    """Compare the questions of several runs by key, and return one mismatch for each such key."""
    earlier_by_key: dict[str, list[StatedQuestion]] = {}
    mismatches: dict[str, Mismatch] = {}
    for questions in runs:
        # Two machines keep their videos in different folders. Only those count that tell apart
        # the videos of one run.
        names = shortest_names({stated.video_name for stated in questions.values()})
        for key, stated in questions.items():
            shortened = replace(stated, video_name=names[stated.video_name])
            earlier = earlier_by_key.setdefault(key, [])
            if shortened in earlier:
                continue
            for expected in earlier:
                if mismatch := find_mismatch(key, expected, shortened):
                    mismatches.setdefault(key, mismatch)
            earlier.append(shortened)
    return list(mismatches.values())


def describe_mismatches(mismatches: Sequence[Mismatch], expected_in: str, found_in: str) -> str:
    """Count the mismatches by what differs, and quote the first of each kind."""
    sentences = []
    for field, count in Counter(mismatch.field for mismatch in mismatches).items():
        first = next(mismatch for mismatch in mismatches if mismatch.field == field)
        expected, found = (
            shorten(text, _MAX_QUOTED_CHARACTERS, placeholder=" …")
            for text in (first.expected, first.found)
        )
        sentences.append(
            f"In {count:,}, the difference is in the {_FIELD_NOUNS.get(field, field)}: "
            f"{first.question_key!r} has {expected!r} in {expected_in}, and {found!r} in "
            f"{found_in}."
        )
        if field == "reference" and _is_label(first.found):
            sentences.append(
                "If the model saw the options in an order of its own, --map options=@none sets "
                "each letter against the row's own reference."
            )
        else:
            sentences.append(f"If that is the same, leave it unchecked with --map {field}=@none.")
    return " ".join(sentences)


def plain_text(text: str) -> str:
    """Reduce a text to what does not depend on case, spacing, typography or a final stop."""
    return " ".join(_fold(text).split()).rstrip(".?! ")


def same_options(left: Sequence[str], right: Sequence[str]) -> bool:
    """Say whether two lists hold the same options, in any order and apart from padding."""
    if not left or not right or left == right:
        return True
    return set(map(plain_text, left)) ^ set(map(plain_text, right)) <= _PADDING


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().translate(_TYPOGRAPHIC_MARKS)


def _same_text(left: str, right: str) -> bool:
    """Harnesses log the whole prompt, so one text may hold the other among further sentences."""
    if not left or not right or left == right:
        return True
    shorter, longer = sorted((_sentences(left), _sentences(right)), key=len)
    if shorter in longer:
        return True
    # Two prompts may frame one question differently.
    left_questions, right_questions = _question_lines(left), _question_lines(right)
    are_prompts = "\n" in left and "\n" in right
    return are_prompts and bool(left_questions) and left_questions == right_questions


def _sentences(text: str) -> str:
    """Put each sentence between line breaks, so that `in` finds only whole sentences."""
    sentences = ("".join(part.split()) for part in _SENTENCE_END.split(_fold(text)))
    return "\n" + "".join(f"{sentence}\n" for sentence in sentences if sentence)


def _question_lines(prompt: str) -> list[str]:
    lines = (line.strip().removeprefix("question:") for line in _fold(prompt).splitlines())
    return [plain_text(line) for line in lines if line.endswith("?")]


def _same_video(left: str, right: str) -> bool:
    """The base names must agree, and so must as many folders as both names have."""
    if not left or not right or left == right:
        return True
    left_parts, right_parts = (
        [bare_name(name), *reversed(path_parts(name)[:-1])] for name in map(_fold, (left, right))
    )
    return all(one == other for one, other in zip(left_parts, right_parts, strict=False))


def _same_reference(left: str, right: str) -> bool:
    if not left or not right or left == right:
        return True
    if _NUMBER.fullmatch(left) and _NUMBER.fullmatch(right):
        return float(left) == float(right)
    if _is_label(left) != _is_label(right) or left.isdecimal() != right.isdecimal():
        return True  # Without the options, a letter or an index cannot be compared with a text.
    return plain_text(_OPTION_LABEL.sub("", left)) == plain_text(_OPTION_LABEL.sub("", right))


def _is_label(reference: str) -> bool:
    return bool(_LETTER.fullmatch(reference))
