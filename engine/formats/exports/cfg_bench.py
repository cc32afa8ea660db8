"""Write CFG-Bench's qa_pairs.json and caption.json, and with runs its results and summaries."""

import re
from collections import defaultdict
from pathlib import Path

from cfgtui.engine.formats.exports.selection import Selection
from cfgtui.engine.formats.writing import to_csv, to_json_file, without_nulls
from cfgtui.engine.models.json_replies import find_json_answers
from cfgtui.engine.models.reasoning import split_reasoning
from cfgtui.store.database.connection import Database
from cfgtui.store.evaluation import answers, replies, runs
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.results import Result, ResultStatus

_SUMMARY_COLUMNS = (
    "task_type",
    "n",
    "accuracy",
    "avg_correctness",
    "avg_detailedness",
    "avg_total_score",
)
_SAFE_FILE_NAME = re.compile(r"[\w.+-]+")


def build_files(selection: Selection, out: Path) -> dict[Path, bytes]:
    """Return the benchmark's files, in a folder for each split."""
    files = {}
    for split_name, split in selection.splits():
        folder = out / split_name
        questions = [without_nulls(split.question_record(item)) for item in split.questions]
        files[folder / "qa_pairs.json"] = to_json_file(questions)
        files[folder / "caption.json"] = to_json_file(_caption_records(split))
        if not split.options.runs:
            continue

        entries_by_key: dict[object, list[dict[str, object]]] = defaultdict(list)
        for number, run_name in enumerate(split.options.runs, 1):
            reasons = _reasons_by_key(split.project.db, run_name)
            for item, result in split.run_results(run_name):
                entry = _evaluation_entry(result, reasons.get(result.question_key, ""))
                entries_by_key[item.key].append(entry)
            label = run_name if _SAFE_FILE_NAME.fullmatch(run_name) else f"run{number}"
            files[folder / f"summary_{label}.csv"] = _summary_csv(split, run_name)
        evaluated = [
            question | {"evaluation": entries_by_key[question["question_key"]]}
            for question in questions
        ]
        files[folder / "results.json"] = to_json_file(evaluated)
    return files


def _caption_records(split: Selection) -> list[dict[str, object]]:
    records = []
    for item in split.captions:
        record: dict[str, object] = {
            "video_name": split.videos[item.video_id].name,
            "caption": item.content.text,
        }
        record |= without_nulls(split.video_record(item.video_id))
        if split.options.all_states:
            record["state"] = item.state.value
        records.append(record)
    return records


def _reasons_by_key(db: Database, run_name: str) -> dict[str, str]:
    """Return why the model gave each answer: as it wrote, or as an imported file said."""
    run_id = runs.get(db, run_name).id
    reasons = {key: str(tag) for key, tag in answers.tag_values(db, run_id, "reason").items()}
    for stored in replies.of_run(db, run_id):
        reasoning, reply = split_reasoning(stored.raw_reply or "")
        stated_reasons = find_json_answers(reply, {"reason"}).answers
        if reason := "\n".join(stated_reasons) or reasoning:
            reasons.setdefault(stored.question_key, reason)
    return reasons


def _evaluation_entry(result: Result, reason: str) -> dict[str, object]:
    """Return one run's entry in a question's `evaluation` list."""
    entry: dict[str, object] = {"model": result.run, **without_nulls(vars(result.usage))}
    if result.outcome is Outcome.CONTENT_FILTERED:
        # The benchmark's scripts know a missing answer only by its error.
        return entry | {"error": result.error or "content filtered", "content_filtered": True}
    if result.error:
        return entry | {"error": result.error}
    if result.closed:
        entry |= {"result": result.choice or result.reply, "reason": reason or result.reply}
    else:
        entry |= {"open_ended_result": result.reply, "open_ended_reason": reason}
    if result.outcome in (Outcome.CUT_OFF, Outcome.NO_CHOICE):
        entry[result.outcome.value] = True
    if result.status is ResultStatus.SCORED:
        entry["eval"] = _closed_grade(result) if result.closed else _open_grade(result)
    return entry


def _closed_grade(result: Result) -> dict[str, object]:
    return {
        "type": "close_ended",
        "prediction": result.choice or result.reply,
        "correct_answer": result.reference,
        "is_correct": result.correct,
        "accuracy": 1.0 if result.correct else 0.0,
    }


def _open_grade(result: Result) -> dict[str, object]:
    judgment = result.judgment
    reasons = judgment.reason if judgment else ""
    correctness_reason, _, detailedness_reason = reasons.partition("\n")
    optional_fields = {
        "gate_passed": result.gate_passed,
        "is_correct": result.correct,
        "judge": result.judged_by,
    }
    return {
        "evidence_spans": judgment.evidence if judgment else (),
        "correctness_reasoning": correctness_reason,
        "detailedness_reasoning": detailedness_reason,
        "correctness": _integer_if_possible(result.correctness),
        "detailedness": _integer_if_possible(result.detailedness),
        **without_nulls(optional_fields),
    }


def _integer_if_possible(score: float | None) -> float | None:
    """Write 7.0 as 7, because the benchmark's scripts accept only an integer as a score."""
    return int(score) if score is not None and score == int(score) else score


def _summary_csv(split: Selection, run_name: str) -> bytes:
    """Encode the figures that `cfgtui score` gives each task, over the split's questions."""
    # These load polars, which an export without runs does not need.
    from cfgtui.engine.analysis.scores import task_scores
    from cfgtui.engine.results.tables import read_runs

    project = split.project
    results = read_runs(project, [runs.get(project.db, run_name)])
    keys = [item.key for item in split.questions]
    exported = results.filter(results["question_key"].is_in(keys))
    rows = []
    for task, figures in task_scores(exported, list(project.settings.tasks)).items():
        # The benchmark reports open answers that have scores by those scores, not by accuracy.
        accuracy = figures.accuracy if figures.score is None else figures.closed_accuracy
        rows.append(
            [task, figures.n, accuracy, figures.correctness, figures.detailedness, figures.score]
        )
    return to_csv(_SUMMARY_COLUMNS, rows)
