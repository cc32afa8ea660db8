"""A model whose replies depend only on the request, so that recorded reports can be made again."""

import json
import re
import zlib

from cfgtui import sample_data

QUESTIONS = json.loads((sample_data.FOLDER / "qa_pairs.json").read_text())
TOOL_FILE = sample_data.FOLDER / "look_closely.py.txt"

_PURPOSE_BY_PHRASE = {
    "<candidate>": "judge",
    "You can call": "agent turn",
    "When does this happen": "agent locate",
    "these frames": "agent look",
    "Describe what you do": "draft caption",
    "Write one question": "draft question",
    "Propose up to": "propose tools",
    "Write a Python function": "implement tool",
}


def purpose_of(request):
    """Return which of the released prompts the request was made from."""
    phrases = (phrase for phrase in _PURPOSE_BY_PHRASE if phrase in request.text)
    return _PURPOSE_BY_PHRASE.get(next(phrases, None), "answer")


def question_key_of(request):
    """Return the key of the first sample question in the request, or an empty string."""
    return next((row["question_key"] for row in QUESTIONS if row["question"] in request.text), "")


def count_pictures(request):
    """Return how many frames the request shows."""
    return sum(part["type"] == "image_url" for part in request.parts)


def reply_to(request):
    """Return a usable reply to any of the released prompts."""
    match purpose_of(request):
        case "judge":
            return _grades(request)
        case "agent turn":
            return _agent_call(request)
        case "agent locate":
            return json.dumps({"found": True, "start": 0.4, "end": 1.2})
        case "agent look":
            return "The fingers close."
        case "draft caption":
            return "I reach down and move the object to the right."
        case "draft question":
            return _drafted_question(request)
        case "propose tools":
            tool = {"name": "look_closely", "purpose": "To look.", "parameters": []}
            return json.dumps({"tools": [tool]})
        case "implement tool":
            return f"```python\n{TOOL_FILE.read_text()}```"
    return _answer(request)


def _checksum(*values):
    return zlib.crc32(repr(values).encode())


def _answer(request):
    number = _checksum(question_key_of(request), count_pictures(request))
    if "\nA. " in request.text:
        return "ABCDE"[number % 5]
    return ("I do not.", "I move it to the right.", "I lift it first, and then let go.")[number % 3]


def _grades(request):
    candidate = re.search("<candidate>(.*)</candidate>", request.text)[1]
    number = _checksum(question_key_of(request), candidate)
    scores = {"correctness": 3 + number % 8, "detailedness": 2 + number % 7}
    return json.dumps({"gate_passed": number % 3 > 0, "matches": number % 2 > 0, **scores})


def _agent_call(request):
    if "You called " in request.text:
        call = {"tool": "answer", "arguments": {"text": _answer(request)}}
    elif "look_closely(" in request.text:
        call = {"tool": "look_closely", "arguments": {"event": "the lift", "detail": "the hand"}}
    else:
        call = {"tool": "extract_frames", "arguments": {"start": 0.4, "end": 1.2, "count": 2}}
    return json.dumps({"context": "A table.", "thought": "I look first.", "call": call})


def _drafted_question(request):
    fields = request.body["response_format"]["json_schema"]["schema"]["required"]
    draft = {field: f"{field[:4]} {_checksum(field, request.text):x}" for field in fields}
    if "wrong_options" in draft:
        draft["wrong_options"] = [f"wron {_checksum(number):x}" for number in range(4)]
    return json.dumps(draft)
