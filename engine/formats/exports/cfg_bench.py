"""Write CFG-Bench's qa_pairs.json and caption.json, and with runs its results and summaries."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from cfgtui.engine.formats.exports.answers import answers_of
from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.engine.formats.writing import to_csv, to_json_file, without_nulls
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.results import Result, ResultStatus

_SUMMARY = ("task_type", "n", "accuracy", "avg_correctness", "avg_detailedness", "avg_total_score")


def files(whole: Selection, out: Path) -> dict[Path, bytes]:
    found = {}
    for split, part in whole.splits():
        questions = {item.key: without_nulls(part.record(item)) for item in part.questions}
        captions = [
            {"video_name": part.videos[item.video_id].name, "caption": item.content.text}
            | ({"state": item.state} if part.wanted.everything else {})
            for item in part.captions
        ]
        found[out / split / "qa_pairs.json"] = to_json_file(list(questions.values()))
        found[out / split / "caption.json"] = to_json_file(captions)
        entries = defaultdict(list)
        for number, run in enumerate(part.wanted.runs, 1):
            answered = [result for _, result in answers_of(part, run)]
            for result in answered:
                entries[result.question_key].append(_entry(result))
            name = run if re.fullmatch(r"[\w.+-]+", run) else f"run{number}"
            found[out / split / f"summary_{name}.csv"] = _summary(part, answered)
        if part.wanted.runs:
            evaluated = [row | {"evaluation": entries[key]} for key, row in questions.items()]
            found[out / split / "results.json"] = to_json_file(evaluated)
    return found


def _entry(result: Result) -> dict[str, object]:
    entry: dict[str, object] = {"model": result.run, **without_nulls(vars(result.usage))}
    if result.error:
        return entry | {"error": result.error}
    if result.closed:
        entry |= {"result": result.choice or result.reply, "reason": result.reply}
    else:
        entry |= {"open_ended_result": result.reply, "open_ended_reason": ""}
    entry |= {"cut_off": True} if result.outcome is Outcome.CUT_OFF else {}
    return entry | ({"eval": _grade(result)} if result.status is ResultStatus.SCORED else {})


def _grade(result: Result) -> dict[str, object]:
    if result.closed:
        return {
            "type": "close_ended",
            "prediction": result.choice or result.reply,
            "correct_answer": result.reference,
            "is_correct": result.correct,
            "accuracy": float(bool(result.correct)),
        }
    judgment = result.judgment
    first, _, second = (judgment.reason if judgment else "").partition("\n")
    return {
        "evidence_spans": judgment.evidence if judgment else (),
        "correctness_reasoning": first,
        "detailedness_reasoning": second,
        "correctness": _whole(result.correctness),
        "detailedness": _whole(result.detailedness),
    } | without_nulls(
        {"gate_passed": result.gate_passed, "is_correct": result.correct, "judge": result.judged_by}
    )


def _whole(score: float | None) -> float | None:
    """The benchmark's scripts take only an integer for a score."""
    return int(score) if score is not None and score == int(score) else score


def _summary(part: Selection, answered: Sequence[Result]) -> bytes:
    by_task = defaultdict(list)
    for result in answered:
        if result.status is ResultStatus.SCORED:
            by_task[result.task_type or ""].append(result)
    rows = []
    for task in part.project.settings.sort_tasks(by_task):
        figures = [
            (
                each.correct if each.score is None else None,
                each.correctness,
                each.detailedness,
                each.score,
            )
            for each in by_task[task]
        ]
        known = ([v for v in column if v is not None] for column in zip(*figures, strict=True))
        rows.append([task, len(figures), *(fmean(each) if each else None for each in known)])
    return to_csv(_SUMMARY, rows)
