"""Tell a model's reasoning from its reply, whichever tags mark it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

# Each kind of tag, as the patterns that open and close it.
_THINKING_TAGS = [
    (r"<think(?:ing)?>", r"</think(?:ing)?>"),  # Qwen, DeepSeek, GLM, InternVL and Cosmos
    (r"<thoughts?>", r"</thoughts?>"),  # Gemini and EXAONE
    (r"<\w+[:_]think>", r"</\w+[:_]think>"),  # Seed, as <seed:think>
    (r"<think_\w+>", r"</think_\w+>"),  # Doubao
    (r"◁think▷", r"◁/think▷"),  # Kimi-VL
    (r"\[think\]", r"\[/think\]"),  # Magistral
    (r"<\|think(?:ing)?\|>", r"<\|/think(?:ing)?\|>|</\|think(?:ing)?\|>"),
    (r"<\|(?:begin_of|start)_th(?:ought|inking)\|>", r"<\|end_(?:of_)?th(?:ought|inking)\|>"),
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma 4
    (r"<unused94>(?:thought)?", r"<unused95>"),  # MedGemma
    (  # gpt-oss
        r"(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>",
        r"(?:<\|end\|>\s*+)?(?:<\|start\|>assistant)?<\|channel\|>final[^\n]{0,40}?<\|message\|>",
    ),
    (r"\A(?-i:analysis(?=[A-Z]))", r"(?-i:assistantfinal)"),  # the same, less its special tokens
]

# Tags that a prompt asks for. No chat template opens them, and they may follow the answer.
_EXPLANATION_TAGS = [
    (f"<{name}>", f"</{name}>")
    for name in ("reasoning", "reason", "rationale", "analysis", "reflection", "scratchpad")
]

# Every tag above begins in one of these ways. Looking for that first is many times faster.
_TAG_START = r"[<◁\[]|\Aanalysis|assistantfinal"

_ANY_TAG = "|".join(
    f"({opening})|({closing})" for opening, closing in [*_THINKING_TAGS, *_EXPLANATION_TAGS]
)
_TAG = re.compile(f"(?={_TAG_START})(?:{_ANY_TAG})", re.IGNORECASE)


@dataclass(frozen=True)
class _Tag:
    kind: int
    closes: bool
    start: int
    end: int


def split_reasoning(raw: str) -> tuple[str, str]:
    """Split all that a model wrote into its reasoning and its reply. Either may be empty.

    Reasoning may quote any tag, and a chat template may have opened it in the prompt. So it runs
    from the start to the last closing tag, and again from any later opening tag to the end.
    """
    tags = _find_tags(raw)
    if not _ends_with_explanation(tags):
        return _split_at_tags(raw, tags)
    opening, closing = tags[-2:]
    reasoning, reply = _split_at_tags(f"{raw[: opening.start]}\n{raw[closing.end :]}", tags[:-2])
    return _join(reasoning, raw[opening.end : closing.start]), reply


def without_reasoning(raw: str) -> str:
    """A model's reply without its reasoning."""
    return split_reasoning(raw)[1]


def _find_tags(raw: str) -> list[_Tag]:
    tags = []
    for match in _TAG.finditer(raw):
        assert match.lastindex is not None
        kind, closes = divmod(match.lastindex - 1, 2)
        tags.append(_Tag(kind, bool(closes), *match.span()))
    return tags


def _ends_with_explanation(tags: Sequence[_Tag]) -> bool:
    """Whether the last two tags enclose an explanation, and are the only ones of their kind."""
    if not tags or tags[-1].kind < len(_THINKING_TAGS):
        return False
    pair = [tag for tag in tags if tag.kind == tags[-1].kind]
    return pair == tags[-2:] and [tag.closes for tag in pair] == [False, True]


def _split_at_tags(raw: str, tags: Sequence[_Tag]) -> tuple[str, str]:
    if not tags:
        return "", raw.strip()
    first = tags[0]
    closings = [tag for tag in tags if tag.closes]
    opens_the_text = not first.closes and not raw[: first.start].strip()
    if opens_the_text and all(tag.kind != first.kind for tag in closings):
        return raw[first.end :].strip(), ""
    before, reply_start = "", 0
    if closings:
        before = raw[first.end if opens_the_text else 0 : closings[-1].start]
        reply_start = closings[-1].end
    unclosed = next((tag for tag in tags if tag.start >= reply_start), None)
    if unclosed is None:
        return before.strip(), raw[reply_start:].strip()
    return _join(before, raw[unclosed.end :]), raw[reply_start : unclosed.start].strip()


def _join(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip())
