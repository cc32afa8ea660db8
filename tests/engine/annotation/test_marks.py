import pytest

from cfgtui.engine import UserError
from cfgtui.engine.annotation import marks
from cfgtui.store.evaluation.judgments import Judgment
from tests.support.projects import FIRST, SECOND, answer, edit, result


def test_a_mark_is_refused_if_the_question_changed_after_the_answer_was_loaded(project):
    answer(project, "a", "gated")
    stale_result = result(project, "a", "gated")
    edit(project, "gated", answer="It stands.")
    with pytest.raises(UserError, match="has changed"):
        marks.toggle_gate(project.db, FIRST, stale_result)


def test_undo_leaves_someone_elses_later_mark_alone(project):
    answer(project, "a", "gated")
    undo = marks.toggle_gate(project.db, FIRST, result(project, "a", "gated"))
    marks.toggle_gate(project.db, SECOND, result(project, "a", "gated"))
    with pytest.raises(UserError, match="Someone else"):
        undo.revert()
    assert result(project, "a", "gated").marked_by == "second"


def test_only_a_gated_question_has_a_gate_to_mark(project):
    answer(project, "a", "open")
    with pytest.raises(UserError, match="not gated"):
        marks.toggle_gate(project.db, FIRST, result(project, "a", "open"))


def test_marks_survive_a_round_trip_through_form_fields():
    judgment = Judgment(gate_passed=False, correctness=0, detailedness=10)
    assert marks.marks_from(marks.fields_of(judgment)) == judgment


@pytest.mark.parametrize("text", ["11", "-1", "7.5", "seven"])
def test_a_score_is_a_whole_number_up_to_ten(text):
    with pytest.raises(UserError, match="from 0 to 10"):
        marks.marks_from({"correctness": text})
