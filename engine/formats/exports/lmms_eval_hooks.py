"""The functions of a task that cfgtui exported. They need nothing but Python.

Only closed questions are scored here, by their letter. To judge the open ones, run with
--log_samples and give that file to `cfgtui import run`.
"""

import re
from statistics import fmean
from typing import Any

Doc = dict[str, Any]

_LETTER = re.compile(r"\W*(?:(?:the )?answer(?: is)?\W*)?([A-Z])(?:[.):*]|\s*$)", re.IGNORECASE)


def videos(doc: Doc) -> list[str]:
    return [doc["path"]]


def prompt(doc: Doc, lmms_eval_specific_kwargs: object = None) -> str:
    return str(doc["prompt"])


def grade(doc: Doc, replies: list[str]) -> Doc:
    letter = _LETTER.match(replies[0])
    right = bool(letter and letter[1].upper() == doc["target"]) if doc["closed"] else None
    kept = ("question_key", "video_name", "task_type", "question")
    return {"closed": {name: doc[name] for name in kept} | {"right": right}}


def mean_over_tasks(graded: list[Doc]) -> float | None:
    by_task: dict[str, list[bool]] = {}
    for each in graded:
        if each["right"] is not None:
            by_task.setdefault(each["task_type"], []).append(each["right"])
    return fmean(map(fmean, by_task.values())) if by_task else None
