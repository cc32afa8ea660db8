import pytest

from cfgtui.engine import open_project
from cfgtui.engine.annotation import marks
from cfgtui.store.dataset import items
from cfgtui.store.dataset.content import Caption
from cfgtui.store.evaluation import runs
from cfgtui.store.evaluation.judgments import Judgment
from cfgtui.store.evaluation.results import ResultStatus
from cfgtui.store.review.verdicts import Decision
from tests.support.projects import FIRST, answer, change_settings, decide, edit, item, judge, result

GOOD_GRADES = {"gate_passed": True, "correctness": 8, "detailedness": 6}


def test_a_score_is_the_mean_of_correctness_and_detailedness(project):
    answer(project, "a", "gated", **GOOD_GRADES)
    scored = result(project, "a", "gated")
    assert (scored.score, scored.correct) == (7, True)


def test_a_failed_gate_zeroes_the_scores_and_keeps_the_original_judgment(project):
    answer(project, "a", "gated", **GOOD_GRADES | {"gate_passed": False})
    scored = result(project, "a", "gated")
    assert (scored.correctness, scored.detailedness, scored.score) == (0, 0, 0)
    assert scored.correct is False
    assert scored.judgment.correctness == 8


@pytest.mark.parametrize(("correctness", "correct"), [(5, False), (6, True)])
def test_an_open_answer_is_correct_at_or_above_the_pass_mark(project, correctness, correct):
    answer(project, "a", "open", correctness=correctness, detailedness=10)
    assert result(project, "a", "open").correct is correct


def test_an_unjudged_answer_is_unscored_and_not_zero(project):
    answer(project, "a", "open")
    unjudged = result(project, "a", "open")
    assert (unjudged.status, unjudged.score, unjudged.correct) == (
        ResultStatus.UNSCORED,
        None,
        None,
    )


def test_a_changed_question_makes_its_answers_stale_until_it_is_changed_back(project):
    answer(project, "a", "gated", **GOOD_GRADES)
    original_text = item(project, "gated").content.text
    edit(project, "gated", text="How do you hold the cup?")
    stale = result(project, "a", "gated")
    assert (stale.status, stale.answer_stale, stale.score) == (ResultStatus.STALE, True, None)
    edit(project, "gated", text=original_text)
    assert result(project, "a", "gated").score == 7


@pytest.mark.parametrize("changed_input", ["reference", "caption", "gate rule", "rubric"])
def test_only_the_judgment_goes_stale_when_an_input_of_the_judge_changes(project, changed_input):
    answer(project, "a", "gated", **GOOD_GRADES)
    if changed_input == "reference":
        edit(project, "gated", answer="It stands on the table.")
    elif changed_input == "caption":
        caption = items.caption_of(project.db, item(project, "gated").video_id)
        items.revise(project.db, caption.id, Caption("I pour."), FIRST)
    elif changed_input == "gate rule":
        change_settings(project, 'gate = "explicit"', 'gate = "implicit"')
    else:
        (project.folder / "prompts").mkdir()
        (project.folder / "prompts" / "judge_scores.jinja").write_text("Grade {{ candidate }}")
        open_project().db.close()
    stale = result(project, "a", "gated")
    assert (stale.status, stale.answer_stale) == (ResultStatus.STALE, False)


def test_changing_the_correct_option_rescores_closed_answers_at_once(project):
    answer(project, "a", "closed", choice="My left hand.")
    assert result(project, "a", "closed").correct is False
    edit(project, "closed", answer="My left hand.")
    assert result(project, "a", "closed").correct is True


def test_the_first_judge_counts_until_another_is_made_the_judge_of_record(project):
    answer(project, "a", "open", correctness=8, detailedness=8)
    judge(project, "a", "open", "later", correctness=2, detailedness=2)
    assert result(project, "a", "open").score == 8
    runs.set_judge_of_record(project.db, runs.get(project.db, "a").id, "later")
    assert result(project, "a", "open").score == 2


def test_human_marks_override_the_judge_field_by_field_even_after_a_new_judgment(project):
    answer(project, "a", "gated", **GOOD_GRADES)
    marks.mark(project.db, FIRST, result(project, "a", "gated"), Judgment(correctness=2))
    judge(project, "a", "gated", **GOOD_GRADES | {"detailedness": 4})
    scored = result(project, "a", "gated")
    assert (scored.correctness, scored.detailedness, scored.correct) == (2, 4, False)
    assert scored.marked_by == "first"


def test_answers_to_a_rejected_question_are_excluded(project):
    answer(project, "a", "gated", **GOOD_GRADES)
    decide(project, "gated", FIRST, Decision.REJECT)
    assert result(project, "a", "gated").status is ResultStatus.EXCLUDED
