"""The functions of a task that cfgtui exported. They need nothing but Python.

Only closed questions are scored here, by their letter. To judge the open ones, run with
--log_samples and give that file to `cfgtui import run`.
"""

import re
from pathlib import Path
from statistics import fmean
from typing import Any

Doc = dict[str, Any]
"""One row of the task's JSON Lines file."""

_FOLDER = Path(__file__).resolve().parent
_LETTER = re.compile(r"\W*(?:(?:the )?answer(?: is)?\W*)?([A-Z])(?:[.):*]|\s*$)", re.IGNORECASE)
_IDENTIFYING_FIELDS = ("question_key", "video_name", "task_type", "question")


def __getattr__(name: str) -> str:
    """Return the path of a task's rows as `data_of_TASK`, wherever this folder now is."""
    if not name.startswith("data_of_"):
        raise AttributeError(name)
    return str(_FOLDER / f"{name.removeprefix('data_of_')}.jsonl")


def videos(doc: Doc) -> list[str]:
    """Return the paths of the videos to show with a question."""
    return [str(_FOLDER / path) for path in doc.get("paths") or [doc["path"]]]


def prompt(doc: Doc, lmms_eval_specific_kwargs: object = None) -> str:
    """Return the prompt, which is the same for every model."""
    return str(doc["prompt"])


def messages(doc: Doc) -> list[Doc]:
    """Return the chat for a chat back end. Left to itself, lmms-eval takes .webm for audio."""
    content = [{"type": "video", "url": path} for path in videos(doc)]
    return [{"role": "user", "content": [*content, {"type": "text", "text": prompt(doc)}]}]


def grade(doc: Doc, replies: list[str]) -> Doc:
    """Return one question's value of the metric `closed`, whose `right` is None if it is open.

    The value also identifies the question, so that `cfgtui import run` can match logged samples.
    lmms-eval takes its standard errors over the values that have a `score`, which must be a number.
    """
    value = {name: doc[name] for name in _IDENTIFYING_FIELDS} | {"right": None}
    if doc["closed"]:
        match = _LETTER.match(replies[0])
        right = match is not None and match[1].upper() == doc["target"]
        value |= {"right": right, "score": float(right)}
    return {"closed": value}


def mean_over_tasks(graded: list[Doc]) -> float | None:
    """Return the mean of the tasks' accuracies, or None if no question is closed."""
    grades_by_task: dict[str, list[bool]] = {}
    for question in graded:
        if question["right"] is not None:
            grades_by_task.setdefault(question["task_type"], []).append(question["right"])
    if not grades_by_task:
        return None
    return fmean(fmean(grades) for grades in grades_by_task.values())
