import pytest

from cfgtui.engine.jobs.kinds.rubric import Rubric
from cfgtui.engine.models.interface import Reply
from tests.support.server import grades

GATED = Rubric("I lift the jug, and pour.", gated=True)


@pytest.mark.parametrize(
    "text",
    [
        grades(),
        f"<think>{{no}}</think>Here it is:\n```json\n{grades()}\n```",
        "{'gate_passed': true, 'correctness': '8', 'detailedness': 6,}",
    ],
)
def test_scores_are_read_from_untidy_json(text):
    judgment = GATED.read(Reply(text))
    assert (judgment.gate_passed, judgment.correctness, judgment.detailedness) == (True, 8, 6)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I cannot help with that.",
        grades(correctness=11),
        grades(correctness=True),
        grades(correctness=7.5),
        grades(gate_passed=None),
        grades(detailedness=10)[:-2],  # Cut off after the "1" of 10, which must not be read as 1.
    ],
)
def test_an_unusable_reply_is_kept_and_gives_no_score(text):
    judgment = GATED.read(Reply(text))
    assert judgment.failure
    assert (judgment.raw_reply, judgment.correctness) == (text, None)


def test_evidence_that_is_not_in_the_caption_is_flagged():
    judgment = GATED.read(Reply(grades(evidence=["lift the jug and pour", "I drop it"])))
    assert judgment.invented == ("I drop it",)


def test_without_a_caption_the_judge_says_whether_the_answer_matches():
    judgment = Rubric(None, gated=False).read(Reply('{"reason": "same", "matches": true}'))
    assert (judgment.correct, judgment.correctness) == (True, None)
