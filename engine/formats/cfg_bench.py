"""Write CFG-Bench's qa_pairs.json and caption.json."""

import json
from typing import Any

from cfgtui.engine.formats.selection import Selection
from cfgtui.store.content import Question
from cfgtui.store.items import Item


def files(selection: Selection) -> dict[str, bytes]:
    captions = [
        {"video_name": selection.video_names[item.video_id], "caption": item.content.text}
        | ({"state": item.state} if selection.everything else {})
        for item in selection.captions
    ]
    questions = [_question(selection, item) for item in selection.questions]
    return {"qa_pairs.json": _json(questions), "caption.json": _json(captions)}


def _question(selection: Selection, item: Item[Question]) -> dict[str, Any]:
    question = item.content
    record: dict[str, Any] = {
        "question_key": item.key,
        "video_name": selection.video_names[item.video_id],
        "task_type": question.task,
        "question": question.text,
    }
    if question.closed:
        record["options"] = question.options
    record["correct_answer"] = question.answer
    if not question.closed:
        record["gated"] = question.gated
    if question.gated:
        record |= {"false_premise": question.false_premise, "really": question.really}
    if question.clip:
        record |= {"clip_start": question.clip[0], "clip_end": question.clip[1]}
    if span := selection.spans.get(item.id):
        record |= {"evidence_start": span[0], "evidence_end": span[1]}
    if selection.everything:
        record["state"] = item.state
    return record | {name: value for name, value in question.tags.items() if name not in record}


def _json(records: list[dict[str, Any]]) -> bytes:
    return f"{json.dumps(records, ensure_ascii=False, indent=2)}\n".encode()
