"""Check the results that were imported before their questions, once those arrive."""

from collections.abc import Sequence

from cfgtui.engine.formats.imports.run_warnings import describe_row_mismatches
from cfgtui.engine.formats.readers.result_matching import match_question, read_project_questions
from cfgtui.engine.formats.readers.result_references import whole_number
from cfgtui.engine.models.replies import read_reply
from cfgtui.store.database.connection import Database
from cfgtui.store.evaluation import stated_questions
from cfgtui.store.evaluation.stated_questions import AnswerWithoutQuestion


def check_earlier_answers(db: Database, answers: Sequence[AnswerWithoutQuestion]) -> list[str]:
    """Match the answers whose question the project now has, and return any warnings.

    A letter is read against the question's options. An answer to another question goes stale.
    """
    questions = read_project_questions(db) if answers else {}
    mismatches = []
    for answer in answers:
        if answer.question_key not in questions:
            continue
        match = match_question(answer.question_key, answer.stated, questions[answer.question_key])
        if match.mismatch:
            mismatches.append(match.mismatch)
            stated_questions.mark_mismatched(db, answer.id)
        elif match.options and (reply := answer.raw_reply):
            is_index = whole_number(reply) is not None and reply not in match.options
            if not is_index:
                outcome, _, choice = read_reply(reply, match.options)
                stated_questions.set_choice(db, answer.id, outcome, choice, match.options)
    if not mismatches:
        return []
    return [
        "Imported answers that have the key of one of these questions, but are about another, and "
        f"so now count as stale: {len(mismatches):,}. "
        f"{describe_row_mismatches(mismatches)} "
        "That map is for `cfgtui import run`, under a new name."
    ]
