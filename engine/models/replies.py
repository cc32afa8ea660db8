"""Read a model's reply: what follows its reasoning, and which option it picks."""

from collections.abc import Sequence
from typing import Any

from cfgtui.engine.models.choices import read_choice
from cfgtui.engine.models.json_replies import find_json_answers, repair_json
from cfgtui.engine.models.reasoning import without_reasoning
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.folder.settings import EvaluationProtocol

__all__ = ["parse_json_object", "read_reply", "without_reasoning"]


def parse_json_object(raw: str) -> dict[str, Any]:
    """The one JSON object in a reply, repaired where that is safe. Raise ValueError if none."""
    text = without_reasoning(raw)
    # Only the text up to the last "}" is parsed. Repair would also close an unfinished object,
    # and so would read a "10" that was cut off after its "1" as 1.
    parsed = repair_json(text[text.find("{") : text.rfind("}") + 1])
    if not isinstance(parsed, dict):
        raise ValueError("it is not one JSON object")
    return parsed


def read_reply(
    text: str,
    options: Sequence[str],
    *,
    cut_off: bool = False,
    protocol: EvaluationProtocol = EvaluationProtocol.DEFAULT,
) -> tuple[Outcome, str, str | None]:
    """Return a reply's outcome, its text without reasoning, and the option that it picks.

    In CFG-Bench's protocol only the JSON's "answer" is read, and for an open question that field
    is the text that is returned.
    """
    reply = without_reasoning(text)
    if cut_off:
        return Outcome.CUT_OFF, reply, None
    lettered = protocol != EvaluationProtocol.CFG_BENCH
    answers = [reply] if lettered else _answer_fields(reply)
    if not options:
        answer = answers[-1] if answers else ""
        return Outcome.ANSWERED if answer else Outcome.NO_CHOICE, answer, None
    choices = {read_choice(answer, options, lettered=lettered) for answer in answers} - {None}
    if len(choices) != 1:
        return Outcome.NO_CHOICE, reply, None
    return Outcome.ANSWERED, reply, choices.pop()


def _answer_fields(reply: str) -> list[str]:
    """The "answer" of each JSON object in a reply, or the reply itself if it is not JSON."""
    found = find_json_answers(reply, {"answer"})
    return found.answers if found.is_json else [reply]
