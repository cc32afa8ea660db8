"""What calibration compares: each judge's judgments, and people's marks from the blind sample."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass

from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database, Row
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.permissions import unix_account

IMPORTED_MARKER = "(imported)"
"""Stands for the person who made a mark elsewhere."""
NOTHING_JUDGED_MESSAGE = "No open answer is judged yet. Run `cfgtui judge` first."

# The runs' fresh answers to live questions. Its one parameter is the runs' ids, as JSON.
_IS_FRESH = """run_id IN (SELECT value FROM json_each(?)) AND NOT stale AND outcome = 'answered'
    AND coalesce(state, '') NOT IN ('rejected', 'filtered')"""
_IS_OPEN = "NOT closed AND reply IS NOT NULL"
# An import that gives only verdicts is taken for closed questions. People's marks put it in scope.
_GRADED = f"{_IS_FRESH} AND ({_IS_OPEN} OR a.id IN (SELECT answer_id FROM blind_marks))"
# Whether the grading `g` counts the answer `a` as right.
_IS_RIGHT = """CASE WHEN a.gated AND NOT g.gate_passed THEN 0
    ELSE coalesce(g.correct, coalesce(g.correctness, g.score) >= a.pass_mark) END"""


@dataclass(frozen=True)
class Grading:
    """One judge's or person's grades for one open answer.

    The scores are as they were given, and are not set to 0 when the gate failed.
    """

    answer_id: int
    video: str
    """The name of its recording or video, or the question's key if the answer names no video."""
    words: int
    """The number of words in the answer."""
    grader: str
    """The name of the judge or the person."""
    repeat: int
    gate_passed: bool | None
    right: bool | None
    correctness: float | None
    detailedness: float | None
    system: str = ""
    score: float | None = None
    """Only where an import gives one figure."""

    @property
    def mean_score(self) -> float | None:
        """The mean of correctness and detailedness, or the one score."""
        if self.correctness is None or self.detailedness is None:
            return self.score
        return (self.correctness + self.detailedness) / 2


def add_blind_mark(
    db: Database, answer_id: int, marks: Judgment, author: Author, basis: str
) -> None:
    """Store a person's marks on an answer in the blind sample.

    Their latest marks stand, and empty ones take the earlier ones back.
    """
    db.insert(
        "blind_marks",
        answer_id=answer_id,
        basis=basis,
        gate_passed=marks.gate_passed,
        correct=marks.correct,
        correctness=marks.correctness,
        detailedness=marks.detailedness,
        person=author.name,
        account=unix_account(),
        created_at=time.time(),
    )


def by_people(db: Database, run_ids: Sequence[int]) -> list[Grading]:
    """Return each person's latest fresh blind marks on these runs' open answers."""
    source = "SELECT *, person AS author, 0 AS repeat FROM blind_marks"
    return [grading for grading in _latest(db, run_ids, source) if grading.right is not None]


def marks_version(db: Database) -> int | None:
    """Return a number that changes with every blind mark, or None if there is none."""
    version: int | None = db.value("SELECT max(id) FROM blind_marks")
    return version


def by_judges(db: Database, run_ids: Sequence[int]) -> list[Grading]:
    """Return each judge's latest fresh judgments of these runs' open answers, with repeats."""
    source = "SELECT * FROM judgments WHERE source <> 'person' AND failure IS NULL"
    return _latest(db, run_ids, source)


def markable_answers(
    db: Database, run_ids: Sequence[int], one_in: int = 1
) -> list[tuple[int, str, str]]:
    """Return the judged open answers that a person could judge too.

    Each is its id, its task and its question's key. `one_in=8` keeps about an eighth of the
    questions, chosen by Knuth's multiplicative hash, which follows no period in the ids.
    """
    rows = db.rows(
        f"""SELECT a.id, coalesce(task_type, ''), question_key FROM judged_answers a
        WHERE (SELECT min(id) FROM answers WHERE question_key = a.question_key)
                * 2654435761 % 4294967296 < 4294967296 / ?
            AND {_IS_FRESH} AND {_IS_OPEN} AND question IS NOT NULL AND reference IS NOT NULL
            AND judgment_id IS NOT NULL""",
        one_in,
        json.dumps(run_ids),
    )
    return [(row[0], row[1], row[2]) for row in rows]


def _latest(db: Database, run_ids: Sequence[int], source: str) -> list[Grading]:
    """Return the latest fresh grading of each answer by each author, among the rows of `source`."""
    # CROSS JOIN reads the gradings first. People's are few, and the answers are many.
    # A grading is fresh if its basis is a prefix of the answer's current judging basis.
    rows = db.rows(
        f"""SELECT max(g.id), g.*, reply, gated, a.system,
            json_extract(a.tags, '$.reply_words') AS stated_words,
            coalesce((SELECT name FROM videos WHERE id = a.recording_id), video_name, question_key)
                AS video,
            {_IS_RIGHT} AS is_right
        FROM ({source}) g CROSS JOIN current_answers a ON a.id = g.answer_id
        WHERE {_GRADED} AND instr(a.judging_basis, g.basis) = 1
        GROUP BY a.id, g.author, g.repeat ORDER BY a.id""",
        json.dumps(run_ids),
    )
    return [_grading_from_row(row) for row in rows]


def _grading_from_row(row: Row) -> Grading:
    gate_passed = row["gate_passed"] if row["gated"] else None
    stated = row["stated_words"]
    return Grading(
        row["answer_id"],
        row["video"],
        len((row["reply"] or "").split()) or (stated if isinstance(stated, int) else 0),
        row["author"],
        row["repeat"],
        None if gate_passed is None else bool(gate_passed),
        None if row["is_right"] is None else bool(row["is_right"]),
        row["correctness"],
        row["detailedness"],
        row["system"],
        row["score"],
    )
