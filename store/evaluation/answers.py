"""Answers: what a run replied to each question, and what that cost."""

import json
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Self

from cfgtui.store.database.connection import Database
from cfgtui.store.dataset.content import Question
from cfgtui.store.evaluation import traces
from cfgtui.store.evaluation.traces import TraceStep


class ExecutionMode(StrEnum):
    """How a model was run."""

    BATCHED = "batched"
    """Together with the prompts about other videos."""
    SHARED_PREFIX = "shared prefix"
    """One video at a time, as the answers of earlier releases were."""
    PLAIN = "plain"
    SERVED = "served"
    """With any frames as separate images."""
    SERVED_VIDEO = "served as video"


class Outcome(StrEnum):
    """How an attempt to answer a question ended."""

    ANSWERED = "answered"
    NO_CHOICE = "no_choice"
    CUT_OFF = "cut_off"
    OUT_OF_TURNS = "out_of_turns"
    CONTENT_FILTERED = "content_filtered"
    """The provider withheld the reply. Unlike an error, it is not asked for again on resuming."""
    ERROR = "error"

    @property
    def has_reply(self) -> bool:
        """Whether the model's reply arrived, so that there is something to read and to mark."""
        return self not in (Outcome.CONTENT_FILTERED, Outcome.ERROR)


@dataclass(frozen=True)
class OutcomeCounts:
    """How many answers there are, and how many of them gave nothing to grade."""

    total: int = 0
    """All of them, except those that ended in an error."""
    cut_off: int = 0
    no_choice: int = 0
    content_filtered: int = 0

    @classmethod
    def of(cls, counts: Mapping[Outcome, int]) -> Self:
        """Make the record from the number of answers that have each outcome."""
        return cls(
            total=sum(counts.values()) - counts.get(Outcome.ERROR, 0),
            cut_off=counts.get(Outcome.CUT_OFF, 0),
            no_choice=counts.get(Outcome.NO_CHOICE, 0),
            content_filtered=counts.get(Outcome.CONTENT_FILTERED, 0),
        )


@dataclass(frozen=True)
class Usage:
    """What an answer cost. None is unknown, not zero."""

    tool_calls: float | None = None
    turns: float | None = None
    primitive_ops: float | None = None
    tokens: float | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None
    cost_usd: float | None = None
    seconds: float | None = None
    peak_memory_mb: float | None = None


COST_FIELDS = tuple(cost.name for cost in fields(Usage))


def sum_usage(usages: Sequence[Usage]) -> Usage:
    """Add costs up. A cost is unknown if any part of it is, and peak memory is the largest."""
    totals = {}
    for cost in COST_FIELDS:
        values = [getattr(usage, cost) for usage in usages]
        if values and None not in values:
            totals[cost] = max(values) if cost == "peak_memory_mb" else sum(values)
    return Usage(**totals)


@dataclass(frozen=True)
class ImportedQuestion:
    """What an imported row says of its question, for when the project does not hold it."""

    video_name: str | None = None
    task_type: str | None = None
    question: str | None = None
    reference: str | None = None
    closed: bool | None = None
    gated: bool | None = None


@dataclass(frozen=True)
class Answer:
    """One run's reply to one question.

    `raw_reply` is all that the model wrote, `reply` is that without its reasoning, and `choice` is
    the text of the option that it picked.
    """

    question_key: str
    outcome: Outcome
    basis: str = ""
    raw_reply: str | None = None
    reply: str | None = None
    choice: str | None = None
    error: str | None = None
    usage: Usage = Usage()
    subject: ImportedQuestion = ImportedQuestion()
    """The question as an imported file gave it. It is empty for the engine's own answers."""
    tags: Mapping[str, object] = field(default_factory=dict)
    path: str | None = None
    """How the engine ran the model, such as "batched". It is not a file's path."""
    trace: tuple[TraceStep, ...] = ()
    options: tuple[str, ...] | None = None
    """The options that an imported reply was read against. The engine's answers need none."""


def answer_basis(question: Question, fingerprint: str | None = None) -> str:
    """Return the hashes of the question as it was asked and, if known, of the video file.

    The answer is stale once they differ from the current ones.
    """
    if fingerprint:
        return f"{question.asked_hash}:{fingerprint}:"
    return f"{question.asked_hash}:"


def save(db: Database, run_id: int, answer: Answer) -> int:
    """Store an answer in place of the run's earlier one to that question, and return its id."""
    with db.write():
        supersede(db, run_id, answer.question_key)
        answer_id = db.insert("answers", run_id=run_id, **to_columns(answer))
        if answer.trace:
            traces.save(db, answer_id, answer.trace)
    return answer_id


def to_columns(answer: Answer) -> dict[str, object]:
    """Return an answer's values by column, without its run and its trace."""
    return {
        "question_key": answer.question_key,
        "basis": answer.basis,
        "outcome": answer.outcome,
        "raw_reply": answer.raw_reply,
        "reply": answer.reply,
        "choice": answer.choice,
        "error": answer.error,
        "path": answer.path,
        "options": None if answer.options is None else json.dumps(answer.options),
        "tags": json.dumps(dict(answer.tags), ensure_ascii=False),
        "created_at": time.time(),
        **vars(answer.usage),
        **vars(answer.subject),
    }


def supersede(db: Database, run_id: int, key: str) -> None:
    """Stop a run's answer from counting. Its row stays, since marks may refer to it."""
    db.execute(
        """UPDATE answers SET superseded = 1
        WHERE run_id = ? AND question_key = ? AND NOT superseded""",
        run_id,
        key,
    )


def finished_keys(db: Database, run_id: int, video_id: int | None = None) -> set[str]:
    """Return the questions that the run need not be asked again.

    Those are the ones with an answer that is fresh and is not an error.
    """
    sql = """SELECT question_key FROM current_answers
        WHERE run_id = ? AND NOT stale AND outcome <> 'error' """
    if video_id is None:
        rows = db.rows(sql, run_id)
    else:
        rows = db.rows(f"{sql} AND {_OF_VIDEO}", run_id, video_id)
    return {row["question_key"] for row in rows}


# Going through the keys makes SQLite look a video's answers up, and not scan for them.
_OF_VIDEO = "question_key IN (SELECT key FROM items WHERE video_id = ? AND kind = 'question')"


def question_keys(db: Database, run_id: int) -> list[str]:
    """Return the key of each question that the run has an answer to, unless it is archived."""
    sql = "SELECT question_key FROM stored_results WHERE run_id = ?"
    return [row[0] for row in db.rows(sql, run_id)]


def tag_values(db: Database, run_id: int, tag: str) -> dict[str, object]:
    """Return one tag of a run's answers, by their keys. Answers without it are left out."""
    rows = db.rows(
        """SELECT question_key, tag.value FROM answers, json_each(answers.tags) tag
        WHERE run_id = ? AND NOT superseded AND tag.key = ?""",
        run_id,
        tag,
    )
    return {row["question_key"]: row["value"] for row in rows}


def last_id(db: Database) -> int:
    """Return the id of the newest answer of any run, or 0. Later answers get higher ids."""
    newest: int = db.value("SELECT coalesce(max(id), 0) FROM answers")
    return newest


def count_outcomes(db: Database, run_id: int, *, after_id: int) -> Counter[Outcome]:
    """Count by outcome the answers that a run has got since the answer with this id."""
    # NOT INDEXED makes SQLite read only the new rows, and not all those of the run.
    rows = db.rows(
        """SELECT outcome, count(*) FROM answers NOT INDEXED
        WHERE id > ? AND run_id = ? AND NOT superseded GROUP BY outcome""",
        after_id,
        run_id,
    )
    return Counter({Outcome(outcome): count for outcome, count in rows})


def known_costs(db: Database, run_id: int) -> list[str]:
    """Return the names of the costs that at least one answer of the run has."""
    counts = ", ".join(f"count({cost})" for cost in COST_FIELDS)
    (row,) = db.rows(f"SELECT {counts} FROM answers WHERE run_id = ? AND NOT superseded", run_id)
    return [cost for cost, count in zip(COST_FIELDS, row, strict=True) if count]
