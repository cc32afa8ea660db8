"""What an answer says of its own question, so that it can be checked against another account."""

import json
from dataclasses import dataclass

from cfgtui.store.database.connection import Database
from cfgtui.store.dataset.content import OPTION_LETTERS
from cfgtui.store.evaluation.answers import Outcome
from cfgtui.store.evaluation.runs import OUTDATED_BASIS

_PROJECT_LACKS_IT = """NOT EXISTS (
    SELECT 1 FROM items WHERE kind = 'question' AND key = answers.question_key)"""


@dataclass(frozen=True)
class StatedQuestion:
    """A question as a result row or a project gives it. What is not stated is empty."""

    video_name: str = ""
    question: str = ""
    options: tuple[str, ...] = ()
    reference: str = ""
    """The right answer's text or, where the options are unknown, its letter or index."""


@dataclass(frozen=True)
class AnswerWithoutQuestion:
    """An imported answer whose key names no question of the project."""

    id: int
    question_key: str
    stated: StatedQuestion
    raw_reply: str | None
    """The reply, unless it must not be read again, as an index or a reply that was cut off."""


def are_only_letters(options: tuple[str, ...]) -> bool:
    """Say whether the options are just "A", "B" and so on, which tells nothing of their texts."""
    return OPTION_LETTERS.startswith("".join(options)) and all(len(text) == 1 for text in options)


def of_imported_answers(db: Database, run_id: int) -> dict[str, StatedQuestion]:
    """Return by key the questions of those of a run's answers that the project has none for."""
    rows = db.rows(
        f"""SELECT question_key, video_name, question, options, reference FROM answers
        WHERE run_id = ? AND NOT superseded AND {_PROJECT_LACKS_IT}""",
        run_id,
    )
    return {key: _stated_question(*fields) for key, *fields in rows}


def of_project(db: Database) -> dict[str, StatedQuestion]:
    """Return the project's own questions by key."""
    rows = db.rows(
        "SELECT question_key, video_name, question, options, correct_answer FROM questions"
    )
    return {key: _stated_question(*fields) for key, *fields in rows}


def answers_without_question(db: Database) -> list[AnswerWithoutQuestion]:
    """Return the answers of all runs that the project has no question for."""
    rows = db.rows(
        f"""SELECT id, question_key,
            CASE WHEN options IS NOT NULL AND outcome IN ('answered', 'no_choice')
                THEN raw_reply END,
            video_name, question, options, reference
        FROM answers
        WHERE run_id IN (SELECT id FROM runs WHERE origin = 'import' AND archived < 2)
            AND NOT superseded AND {_PROJECT_LACKS_IT}"""
    )
    return [
        AnswerWithoutQuestion(answer_id, key, _stated_question(*fields), raw_reply)
        for answer_id, key, raw_reply, *fields in rows
    ]


def mark_mismatched(db: Database, answer_id: int) -> None:
    """Make an answer stale, because it is about another question than the one its key names."""
    db.execute("UPDATE answers SET basis = ? WHERE id = ?", OUTDATED_BASIS, answer_id)


def set_choice(
    db: Database, answer_id: int, outcome: Outcome, choice: str | None, options: tuple[str, ...]
) -> None:
    """Store what an answer picked, once the options to read its reply against are known."""
    sql = "UPDATE answers SET outcome = ?, choice = ?, options = ? WHERE id = ?"
    db.execute(sql, outcome, choice, json.dumps(options), answer_id)


def _stated_question(
    video_name: str | None, question: str | None, options_json: str | None, reference: str | None
) -> StatedQuestion:
    options = tuple(json.loads(options_json)) if options_json else ()
    if are_only_letters(options):
        options = ()
    return StatedQuestion(video_name or "", question or "", options, reference or "")
