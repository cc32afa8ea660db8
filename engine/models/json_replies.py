"""Find the answer in a reply that is written as JSON, or that holds some."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import json_repair

_REASON_KEYS = {"reason", "reasoning", "explanation", "rationale", "thought", "thinking", "think"}

# A brace and a first key. The key needs no quotation marks, except after a LaTeX command.
_OBJECT_START = re.compile(r"""(?:\{\s*+["'“][\w -]++["'”]|(?<![a-z])\{\s*+[A-Za-z_]++)\s*+:""")

# A key whose value is a number and nothing more.
_NUMBER_FIELD = re.compile(
    r"""(?<![\w -])([\w -]++)["'”]?\s*+:\s*+\+?(-?[\d.]++)\s*+(?=\}|,\s*+\D)"""
)

# A code fence or a tag around JSON, which says nothing itself.
_FRAMING = re.compile(r"```\w*|</?\w+>|<\|\w+\|>|[\[\],]")

# Numbers stay as they were written, so that 0.50 is not 0.5.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


@dataclass(frozen=True)
class JsonReply:
    """The parts of a reply that holds JSON."""

    answers: list[str]
    """The text of each answer field that is not empty, in order."""
    prose: str
    """The text outside the JSON."""
    is_json: bool
    """False for prose that only quotes some JSON with no answer or reason, such as coordinates."""


def repair_json(text: str) -> Any:
    """Parse JSON that may be broken. Return None if it is beyond repair."""
    try:
        return json_repair.loads(text)
    except (RecursionError, ValueError):
        return None


def find_json_answers(reply: str, keys: Collection[str]) -> JsonReply:
    """Collect the fields with these keys, which match in any case and with any separators."""
    objects, prose = _split_objects(reply)
    answers = [answer for fields in objects for answer in _answers_in(fields, keys)]
    has_known_key = any(
        _plain_key(key) in keys or _plain_key(key) in _REASON_KEYS
        for fields in objects
        for key in fields
    )
    is_all_json = bool(objects) and not _FRAMING.sub("", prose).strip()
    return JsonReply(answers, prose, has_known_key or is_all_json)


def _split_objects(reply: str) -> tuple[list[dict[str, Any]], str]:
    """The reply's JSON objects, and the text around them."""
    objects, prose, position = [], [], 0
    while start := _OBJECT_START.search(reply, position):
        prose.append(reply[position : start.start()])
        try:
            fields, position = _DECODER.raw_decode(reply, start.start())
            objects.append(fields)
        except (RecursionError, ValueError):
            last_brace = reply.rfind("}", start.start())
            position = len(reply) if last_brace < 0 else last_brace + 1
            objects += _repaired_objects(reply[start.start() : position])
    return objects, "\n".join([*prose, reply[position:]])


def _repaired_objects(text: str) -> Iterator[dict[str, Any]]:
    """The objects in broken JSON, with each value emptied that repair may have shortened."""
    repaired = repair_json(text)
    # Repair reads `2 or 3` as 2, and `1:30` as 1.
    whole_numbers = {(_plain_key(key), number) for key, number in _NUMBER_FIELD.findall(text)}
    for fields in repaired if isinstance(repaired, list) else [repaired]:
        if not isinstance(fields, dict) or not fields:
            continue
        for key, value in fields.items():
            if type(value) in (int, float) and (_plain_key(key), str(value)) not in whole_numbers:
                fields[key] = None
        if not text.rstrip("` \n").endswith(("}", '"')):
            fields[next(reversed(fields))] = None
        yield fields


def _answers_in(fields: dict[str, Any], keys: Collection[str]) -> Iterator[str]:
    for key, value in fields.items():
        if _plain_key(key) not in keys:
            continue
        if isinstance(value, dict) and (nested := list(_answers_in(value, keys))):
            yield from nested
        elif text := _as_text(value):
            yield text


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_as_text, value)).strip()
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False) if value else ""
    return "" if value is None else str(value).strip()


def _plain_key(key: str) -> str:
    """Turn "Final Answer" or "final_answer" into "finalanswer"."""
    return re.sub(r"[\W_]", "", key.casefold())
